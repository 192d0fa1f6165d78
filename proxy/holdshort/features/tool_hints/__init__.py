"""What MCP servers say of their own tools, which the policy's conditions read as `hints`.

It is all in `hint_file`, which keeps tool-hints.json in the data folder.

    manual:   docs/packs.md#mcp
"""
