"""Telling people and systems about holds.

Each channel has a cursor on the audit log, from which `routing` fills its part of the `outbox`. Its
`carrier` leases one message at a time and hands it to the channel's notifier. Nothing here is on a
request's path, and channels share no state. A new kind of channel is one notifier, its key in
policy/schema/channels.py, and a line in `outlets`.
"""
