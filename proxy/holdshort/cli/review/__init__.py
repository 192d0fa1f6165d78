"""`holdshort review`: the live queue in a terminal.

`queue` is the list, `session` is what each key does, and `painting` is what is seen. None of them
touches the terminal, which is left to `screen`.
"""
