"""Holdshort: a transparent approval proxy for AI agents.

    agent ─▶ listener ─▶ gate ─▶ policy ─┬─ tier 0 ─────────────────────▶ origin
                                         ├─ deny ─▶ reply to the agent      ▲
                                         └─ tier 1, 2 ─▶ hold ─ approval ───┘

Start with `core`, which keeps the five promises. `request` reads a request and `policy` judges it.
Everything optional is a folder in `features`, and `server` builds a running node from these parts.
docs/architecture.md has the whole map.

Every module here is internal but `client`. The rest of the public surface is the command line, the
policy file, the HTTP APIs, the metrics and the audit export.
"""
