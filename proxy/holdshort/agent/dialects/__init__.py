"""How each API says that a call failed.

A dialect is a function from a refusal and the request to a Wording, or to None if the request is
not in its protocol. The refusal's message is already inert: one line, with no control characters.
"""
