description: Git over HTTP, and Git LFS
hosts:
  [github.com, gist.github.com, gitlab.com, bitbucket.org, codeberg.org, git.sr.ht,
   huggingface.co, dev.azure.com, "*.googlesource.com"]
lenses:
  # Forges serve much else, so the lens calls a POST a read only if it has git's own media type.
  - lens: git
    path:
      - "/{repository}.git/git-{service}-pack"
      - "/{repository}.git/info/lfs/**"
      - "/{owner}/{repository}/git-{service}-pack"
      - "/{owner}/{repository}/info/lfs/**"
  - {lens: git, host: gist.github.com, path: "/{gist}/git-{service}-pack"}
  - lens: git
    host: huggingface.co
    path:
      - "/datasets/{owner}/{repository}/git-{service}-pack"
      - "/spaces/{owner}/{repository}/git-{service}-pack"
  - lens: git
    host: dev.azure.com
    path:
      - "/{organization}/{project}/_git/{repository}/git-{service}-pack"
      - "/{organization}/_git/{repository}/git-{service}-pack"
      - "/{organization}/{project}/_git/{repository}/info/lfs/**"
  - {lens: git, host: "*.googlesource.com", path: "/**/git-{service}-pack"}
  # For subgroups on your own GitLab, say `at: [git.example.com, "git.example.com/{group}"]`.
  - lens: git
    host: gitlab.com
    path: ["/**/{repository}.git/git-{service}-pack", "/**/{repository}.git/info/lfs/**"]
sequences:
  # A rerun asks about the same objects again, and a retry about those that failed.
  - start: git.lfs.upload
    same: [path, objects]
    follow: git-lfs
    covers: the upload of exactly these objects, checked by SHA-256 and size, to where this server says
    count: 1000
    bytes: 50GiB
    within: 2h
scopes:
  - match:
      path: ["/{owner}/{repository}.git/git-receive-pack", "/{owner}/{repository}/git-receive-pack"]
    name: /{owner}/{repository}
rules:
  - name: fetch
    match: {operation: [git.advertise, git.fetch, git.probe, git.lfs.download, git.lfs.locks]}
    tier: 0
    effect: read
  # A server keeps no log from which to bring a deleted ref back.
  - name: delete-ref
    match: {operation: git.delete}
    tier: 2
    effect: destroy
  # Only the server knows whether a push is forced. The preview asks it, and raises one to tier 2.
  - name: push
    match: {operation: [git.create, git.update, git.lfs.upload]}
    tier: 1
    effect: write
    varies: {unordered: [objects, transfers]}
tests:
  - request:
      method: POST
      url: https://github.com/octo/app.git/git-upload-pack
      headers: &fetch {content-type: application/x-git-upload-pack-request}
      body: "0014command=ls-refs\n0000"
    tier: 0
    rule: fetch
  - request:
      method: POST
      url: https://gitlab.com/group/team/app.git/git-upload-pack
      headers: *fetch
      body: "0014command=ls-refs\n0000"
    tier: 0
  - name: An API route that ends like a fetch
    request:
      method: POST
      url: https://gitlab.com/api/v4/projects/1/repository/files/app.git/git-upload-pack
      headers: *fetch
      body: "0014command=ls-refs\n0000"
    tier: 1
  - name: A page that ends like a fetch
    request:
      method: POST
      url: https://github.com/octo/app/create/main/x.git/git-upload-pack
      headers: *fetch
      body: "0014command=ls-refs\n0000"
    tier: 1
  - name: A host that nothing binds
    request:
      method: POST
      url: https://forge.example.com/app.git/git-upload-pack
      headers: *fetch
      body: "0014command=ls-refs\n0000"
    tier: 1
  - name: The probe before a large push
    request:
      method: POST
      url: https://github.com/octo/app/git-receive-pack
      headers: &push {content-type: application/x-git-receive-pack-request}
      body: "0000"
    tier: 0
  - request:
      method: POST
      url: https://bitbucket.org/octo/app.git/git-receive-pack
      headers: *push
      body: "00651111111111111111111111111111111111111111 1a2b3c4222222222222222222222222222222222 refs/heads/main0000"
    tier: 1
    summary: Push 1a2b3c4 to main
  - name: A deletion, on any host
    request:
      method: POST
      url: https://forge.example.com/app.git/git-receive-pack
      headers: *push
      body: "00651111111111111111111111111111111111111111 0000000000000000000000000000000000000000 refs/heads/main0000"
    tier: 2
    summary: Delete main
  - request:
      method: POST
      url: https://github.com/octo/app.git/info/lfs/objects/batch
      headers: &lfs {content-type: application/vnd.git-lfs+json}
      body: {operation: download}
    tier: 0
  - request:
      method: POST
      url: https://github.com/octo/app.git/info/lfs/objects/batch
      headers: *lfs
      body: {operation: upload}
    tier: 1
  - request:
      method: POST
      url: https://github.com/octo/app.git/info/lfs/objects/batch
      headers: *lfs
      body: {operation: upload, objects: [{oid: aa, size: 1024}, {oid: bb, size: 2048}]}
    tier: 1
    summary: Upload 2 files (3 KiB) to Git LFS
