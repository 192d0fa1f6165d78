"""MCP servers whose answers the policy has Holdshort edit. No other traffic comes here."""
