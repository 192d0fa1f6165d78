"""Holdshort: a transparent approval proxy for AI agents.

    agent -> addons -> gate -> policy -+- tier 0 -------------------------> origin
                                       +- deny -> reply to the agent          ^
                                       +- tier 1, 2 -> holds -- release ------+
                                                        ^  |
                       approver, SRE -> admin API ------+  v
                                          store: holds, decisions, kills, audit log

`actions` reads a request and `policy` judges it; both are pure. `holds` is the only code that
changes state, each change in one `store` transaction with its `audit` event. `gate` joins them.
`holdshort_addons` is the only code that knows mitmproxy, and `cli` wires the parts together.

Every module here is internal but `client`. The rest of the public surface is the command line, the
policy file, the HTTP APIs, the metrics and the audit export.
"""
