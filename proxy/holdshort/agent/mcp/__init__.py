"""Holdshort as an MCP server, and what it adds to other MCP servers' traffic by policy.

Only `server` and `transport` import the SDK, and they are imported on first use.
"""
