# From the OCI distribution specification and Docker's token protocol. For a registry of your own, say
# `packs: {registry: {at: [registry.example.com]}}`.
#
# A client names the tag only in its last call, after the layers have left. So a push takes two
# approvals: one for the upload, and one for the tag, which is what others then pull.
description: Container registries, for images, charts and other OCI artifacts
hosts:
  - registry-1.docker.io
  - index.docker.io
  - auth.docker.io
  - ghcr.io
  - quay.io
  - registry.gitlab.com
  - gitlab.com
  - gcr.io
  - "*.gcr.io"
  - "*-docker.pkg.dev"
  - "*.azurecr.io"
  - public.ecr.aws
  - "*.dkr.ecr.af-south-1.amazonaws.com"
  - "*.dkr.ecr.ap-east-1.amazonaws.com"
  - "*.dkr.ecr.ap-east-2.amazonaws.com"
  - "*.dkr.ecr.ap-northeast-1.amazonaws.com"
  - "*.dkr.ecr.ap-northeast-2.amazonaws.com"
  - "*.dkr.ecr.ap-northeast-3.amazonaws.com"
  - "*.dkr.ecr.ap-south-1.amazonaws.com"
  - "*.dkr.ecr.ap-south-2.amazonaws.com"
  - "*.dkr.ecr.ap-southeast-1.amazonaws.com"
  - "*.dkr.ecr.ap-southeast-2.amazonaws.com"
  - "*.dkr.ecr.ap-southeast-3.amazonaws.com"
  - "*.dkr.ecr.ap-southeast-4.amazonaws.com"
  - "*.dkr.ecr.ap-southeast-5.amazonaws.com"
  - "*.dkr.ecr.ap-southeast-6.amazonaws.com"
  - "*.dkr.ecr.ap-southeast-7.amazonaws.com"
  - "*.dkr.ecr.ca-central-1.amazonaws.com"
  - "*.dkr.ecr.ca-west-1.amazonaws.com"
  - "*.dkr.ecr.eu-central-1.amazonaws.com"
  - "*.dkr.ecr.eu-central-2.amazonaws.com"
  - "*.dkr.ecr.eu-north-1.amazonaws.com"
  - "*.dkr.ecr.eu-south-1.amazonaws.com"
  - "*.dkr.ecr.eu-south-2.amazonaws.com"
  - "*.dkr.ecr.eu-west-1.amazonaws.com"
  - "*.dkr.ecr.eu-west-2.amazonaws.com"
  - "*.dkr.ecr.eu-west-3.amazonaws.com"
  - "*.dkr.ecr.il-central-1.amazonaws.com"
  - "*.dkr.ecr.me-central-1.amazonaws.com"
  - "*.dkr.ecr.me-south-1.amazonaws.com"
  - "*.dkr.ecr.mx-central-1.amazonaws.com"
  - "*.dkr.ecr.sa-east-1.amazonaws.com"
  - "*.dkr.ecr.sa-west-1.amazonaws.com"
  - "*.dkr.ecr.us-east-1.amazonaws.com"
  - "*.dkr.ecr.us-east-2.amazonaws.com"
  - "*.dkr.ecr.us-gov-east-1.amazonaws.com"
  - "*.dkr.ecr.us-gov-west-1.amazonaws.com"
  - "*.dkr.ecr.us-west-1.amazonaws.com"
  - "*.dkr.ecr.us-west-2.amazonaws.com"
  - "*.dkr.ecr.cn-north-1.amazonaws.com.cn"
  - "*.dkr.ecr.cn-northwest-1.amazonaws.com.cn"
lenses:
  - {lens: registry, path: ["/v2/**", "/artifacts-uploads/**"]}
sequences:
  - start: [registry.upload, registry.manifest]
    same: repository
    follow: location
    steps: registry.chunk
    until: registry.tag
    query: [digest, digest-algorithm, mount, from, origin]
    covers: >-
      this push's layers, uploaded or mounted from other repositories, and its untagged manifests, to this
      repository only (a tag needs its own approval)
    count: 2000
    bytes: 20GiB
    within: 1h
scopes:
  - match: {operation: [registry.upload, registry.manifest, registry.attach, registry.tag]}
    name: /{args.repository}
  - match: {operation: registry.chunk, path: "/v2/**/blobs/{uploads}/{id}"}
    name: /{path.substring(path.indexOf('/v2/') + 4, path.lastIndexOf('/blobs/'))}
rules:
  - name: token
    match:
      method: POST
      path: [/token, /v2/token, /v2/auth, /oauth2/token, /oauth2/exchange, /service/token, /jwt/auth]
    tier: 0
    effect: read
    expects: [secret]
  - name: delete
    match: {operation: registry.delete}
    tier: 2
    effect: destroy
  - name: tag
    match: {operation: registry.tag}
    tier: 1
    effect: write
  - name: upload
    match: {operation: [registry.upload, registry.chunk, registry.manifest, registry.attach]}
    tier: 1
    effect: write
tests:
  - request: {method: DELETE, url: "https://ghcr.io/V2/acme/app/Manifests/v1"}
    tier: 2
  - request: {method: HEAD, url: "https://ghcr.io/v2/acme/app/manifests/v1"}
    tier: 0
  - request: {method: POST, url: "https://auth.docker.io/token", body: "grant_type=refresh_token&refresh_token=r&service=registry.docker.io"}
    tier: 0
    rule: token
  - name: A token request to a host that nothing binds
    request: {method: POST, url: "https://images.example.org/v2/token", body: "grant_type=password"}
    tier: 1
  - request: {method: POST, url: "https://ghcr.io/v2/acme/app/blobs/uploads/"}
    tier: 1
    summary: Upload image layers to ghcr.io/acme/app
  - request: {method: POST, url: "https://123456789012.dkr.ecr.eu-west-1.amazonaws.com/v2/app/blobs/uploads/?mount=sha256:00&from=base"}
    tier: 1
    summary: Upload image layers to 123456789012.dkr.ecr.eu-west-1.amazonaws.com/app, taking what it can from base
  - request: {method: PATCH, url: "https://ghcr.io/v2/acme/app/blobs/upload/u1", body: layer}
    tier: 1
    rule: upload
  - request: {method: PUT, url: "https://us-docker.pkg.dev/artifacts-uploads/namespaces/p/repositories/r/uploads/u1?digest=sha256:00"}
    tier: 1
    rule: upload
  - request:
      method: PUT
      url: "https://quay.io/v2/acme/app/manifests/v1"
      headers: {content-type: application/vnd.oci.image.manifest.v1+json}
      body: '{"layers": [{"size": 1024}, {"size": 1024}]}'
    tier: 1
    summary: Point quay.io/acme/app:v1 at sha256:729e962b0c6b (2 layers, 2 KiB)
  - request: {method: DELETE, url: "https://acme.azurecr.io/v2/app/manifests/v1"}
    tier: 2
    summary: Delete acme.azurecr.io/app:v1
