# The agents' only network is internal, and has neither the database nor the admin API on it.
# docs/fleet.md says how to make the folder that SECRETS names.
x-confined: &confined
  read_only: true
  cap_drop: [ALL]
  security_opt: ["no-new-privileges:true"]

x-node: &node
  <<: *confined
  build: ../../..
  # Scratch space: holds, kills and the audit log are in the database.
  # It is memory, so it is too small for bodies past --max-body. For those, mount a volume.
  tmpfs: ["/var/lib/holdshort:uid=10001,gid=10001,mode=700,size=64m"]
  healthcheck:
    test:
      - CMD
      - python
      - -c
      - import urllib.request as r; r.build_opener(r.ProxyHandler({})).open("http://127.0.0.1:8081/readyz")
    interval: 5s
    timeout: 5s
    start_period: 60s
  depends_on:
    migrate: {condition: service_completed_successfully}
  restart: unless-stopped
  stop_grace_period: 30s
  mem_limit: 1g

services:
  postgres:
    image: postgres:17
    environment:
      POSTGRES_USER: holdshort
      POSTGRES_PASSWORD: ${OWNER_PASSWORD:?}
      SIDECAR_PASSWORD: ${SIDECAR_PASSWORD:?}
    networks: [store]
    volumes:
      - database:/var/lib/postgresql/data
      - ./logins.sql:/docker-entrypoint-initdb.d/logins.sql:ro
    healthcheck:
      # By TCP, on which it does not listen until logins.sql has run.
      test: [CMD, pg_isready, --host=127.0.0.1, --username=holdshort]
      interval: 2s
      start_period: 60s
    restart: unless-stopped

  # Makes or upgrades the tables and the proxies' rights, and ends.
  migrate:
    <<: *confined
    build: ../../..
    command: [store, migrate]
    environment:
      HOLDSHORT_STORE: &owner postgresql://holdshort:${OWNER_PASSWORD:?}@postgres/holdshort
    networks: [store]
    depends_on:
      postgres: {condition: service_healthy}

  # The inbox, the admin API and the kill switch, for the whole fleet.
  serve:
    <<: *node
    command:
      - serve
      - --admin=0.0.0.0:8081
      - --signing-key=/etc/holdshort/keys/signing.key
      - --policy=/etc/holdshort/policy/policy.yaml
    environment:
      HOLDSHORT_STORE: *owner
    networks: [store, people]
    ports: ["127.0.0.1:8081:8081"]
    volumes:
      # The folder, because a mounted file stays the old one when an editor replaces it.
      - ./policy:/etc/holdshort/policy:ro
      - ${SECRETS:?}/holdshort-keys/signing.key:/etc/holdshort/keys/signing.key:ro

  # Any replica can take another's retry.
  holdshort:
    <<: *node
    deploy: {replicas: 2}
    command:
      - run
      - --agent=agent
      - --listen=0.0.0.0:8080
      - --admin=off
      - --monitor=127.0.0.1:8081
      - --ca-cert=/etc/holdshort/keys/ca.crt
      - --ca-key=/etc/holdshort/keys/ca.key
      - --secret-file=/etc/holdshort/keys/secret
      - --policy=/etc/holdshort/policy/policy.yaml
      - --kill-file=/var/lib/holdshort/KILL
      - --grace=20s
    environment:
      HOLDSHORT_STORE: postgresql://sidecar:${SIDECAR_PASSWORD:?}@postgres/holdshort
    networks: [inside, outside, store]
    volumes:
      - ./policy:/etc/holdshort/policy:ro
      - ${SECRETS:?}/holdshort-keys/ca.crt:/etc/holdshort/keys/ca.crt:ro
      - ${SECRETS:?}/holdshort-keys/ca.key:/etc/holdshort/keys/ca.key:ro
      - ${SECRETS:?}/holdshort-keys/secret:/etc/holdshort/keys/secret:ro

  # Asks the proxy for its CA's certificate, adds the system's roots, and ends.
  trust:
    <<: *confined
    build: ../../..
    command: [env, "--proxy=holdshort:8080", --bundle=/trust/ca-bundle.pem]
    networks: [inside]
    volumes: ["trust:/trust"]
    depends_on:
      holdshort: {condition: service_healthy}

  # Put your agent's image and command here.
  agent:
    <<: *confined
    image: python:3.12-slim-bookworm
    command: [sleep, infinity]
    deploy: {replicas: 3}
    init: true
    user: "10002:10002"
    environment:
      HTTP_PROXY: &proxy http://holdshort:8080
      HTTPS_PROXY: *proxy
      ALL_PROXY: *proxy
      http_proxy: *proxy
      https_proxy: *proxy
      all_proxy: *proxy
      NODE_USE_ENV_PROXY: "1"
      SSL_CERT_FILE: &bundle /trust/ca-bundle.pem
      REQUESTS_CA_BUNDLE: *bundle
      CURL_CA_BUNDLE: *bundle
      AWS_CA_BUNDLE: *bundle
      GIT_SSL_CAINFO: *bundle
      NODE_EXTRA_CA_CERTS: *bundle
    networks: [inside]
    volumes: ["trust:/trust:ro"]
    tmpfs: [/tmp]
    depends_on:
      trust: {condition: service_completed_successfully}

networks:
  inside:
    internal: true
  store:
    internal: true
  outside: {}
  people: {}

volumes:
  database: {}
  trust: {}
