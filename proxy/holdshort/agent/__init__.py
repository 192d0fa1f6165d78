"""What Holdshort itself says to agents: its refusals, and its own API.

`replies` turns a refusal into an error in one of the `dialects` of the API that was called. `api`
is the agent API at http://holdshort.internal/, and `mcp` offers the same `operations` as MCP tools.
"""
