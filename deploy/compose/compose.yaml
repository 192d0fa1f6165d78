# The agent's only network is internal, so its only way out is the proxy. See docs/deploy.md.
x-confined: &confined
  read_only: true
  cap_drop: [ALL]
  security_opt: ["no-new-privileges:true"]

services:
  holdshort:
    <<: *confined
    build: ../..
    command:
      - run
      - --agent=agent
      - --listen=0.0.0.0:8080
      # Only on the outside network, to which the agent has no route.
      - --admin=172.30.80.2:8081
      - --policy=/etc/holdshort/policy/policy.yaml
      - --kill-file=/var/lib/holdshort/KILL
      - --grace=20s
    environment:
      HOLDSHORT_URL: http://172.30.80.2:8081
    networks:
      inside: {}
      outside: {ipv4_address: 172.30.80.2}
    ports: ["127.0.0.1:8081:8081"]
    volumes:
      - data:/var/lib/holdshort
      # The folder, because a mounted file stays the old one when an editor replaces it.
      - ./policy:/etc/holdshort/policy:ro
    healthcheck:
      test:
        - CMD
        - python
        - -c
        - import os, urllib.request as r; r.build_opener(r.ProxyHandler({})).open(os.environ["HOLDSHORT_URL"] + "/readyz")
      interval: 5s
      timeout: 5s
      start_period: 60s
    restart: unless-stopped
    stop_grace_period: 30s
    mem_limit: 1g

  # Asks the proxy for its CA's certificate, adds the system's roots, and ends.
  trust:
    <<: *confined
    build: ../..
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
  outside:
    ipam:
      config:
        - subnet: 172.30.80.0/28

volumes:
  data: {}
  trust: {}
