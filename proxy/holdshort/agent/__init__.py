"""What agents meet, apart from the origins that they call.

`replies` turns a refusal into an error in one of the `dialects` of the API that was called. `api`
is the agent API at http://holdshort.internal/, and `mcp` offers the same `operations` as MCP tools.
"""
