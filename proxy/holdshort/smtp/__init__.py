"""The SMTP listener: each mail is put to the gate, and relayed if it gets a permit.

Start at `delivery`, which handles one mail. `session` is a client's connection, and `relay` is the
connection to the real mail server.
"""
