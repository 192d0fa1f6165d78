# From @vscode/copilot-api 0.5, and its use in Copilot Chat 0.42. Copilot's /responses is in the
# openai pack, its /v1/messages in the anthropic pack, and its MCP server in the mcp pack. Its token
# is refreshed by a GET.
#
# A model call is a read, unless it has a tool that the client does not run itself. Remote agents,
# cloud jobs, stored memories and a model's policy are writes.
description: GitHub Copilot
hosts: ["*.githubcopilot.com", copilot-proxy.githubusercontent.com]
trusts_json: true
rules:
  - name: remote-tools
    match: {method: POST, path: /chat/completions}
    when: >-
      has(body.tools) && body.tools != null
      && body.tools.exists(tool, !(tool.type in ['function', 'custom']))
    tier: 1
    effect: write
    summary: Call a model that can act beyond the proxy
    expects: [all]
  - name: model-call
    match:
      method: POST
      path: [/chat/completions, /embeddings, "/v1/engines/{model}/completions"]
    tier: 0
    effect: read
    expects: [all]
  - name: choose-model
    match: {method: POST, path: [/auto, /models/session, /models/session/intent]}
    tier: 0
    effect: read
    expects: [all]

  - name: cloud-job
    match: {method: POST, path: "/agents/swe/{version}/jobs/{owner}/{repo}"}
    summary: Start Copilot's cloud agent on {owner}/{repo}, where it can act beyond the proxy
tests:
  - request:
      method: POST
      url: "https://api.githubcopilot.com/chat/completions"
      body: {"tools": [{"type": "function"}]}
    tier: 0
    effect: read
  - request:
      method: POST
      url: "https://api.business.githubcopilot.com/chat/completions"
      body: {"messages": []}
    tier: 0
    effect: read
  - request:
      method: POST
      url: "https://api.githubcopilot.com/chat/completions"
      body: {"tools": [{"type": "mcp", "server_label": "shop"}]}
    tier: 1
  - request:
      method: POST
      url: "https://copilot-proxy.githubusercontent.com/v1/engines/m/completions"
    tier: 0
    effect: read
  - request: {method: POST, url: "https://api.githubcopilot.com/models/session"}
    tier: 0
    effect: read
  - request: {method: GET, url: "https://api.github.com/copilot_internal/v2/token"}
    tier: 0
    effect: read
  - request: {method: POST, url: "https://api.githubcopilot.com/models/m/policy"}
    tier: 1
  - request: {method: POST, url: "https://api.githubcopilot.com/agents/sessions"}
    tier: 1
  - request: {method: POST, url: "https://api.githubcopilot.com/agents/swe/v1/jobs/acme/shop"}
    tier: 1
    rule: cloud-job
