"""The path of one request. It knows no protocol and no proxy library.

Read `listener` (what a listener and the gate ask of each other), then `gate`, `waiting` and
`permits`. `streamed_upload`, `websocket_permit`, `tunnels` and `dns_lookups` are the permits for
what the gate cannot read whole, and `open_streams` ends those when the policy changes. `refusal`
and `messages` are what an agent is told instead.
"""
