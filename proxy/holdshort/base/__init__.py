"""Small helpers that any layer may import. They import nothing else of Holdshort.

Most modules stand alone, and are named for what they hold. `errors` has the exception whose
message is shown to a person, and `text` makes an agent's text safe to show. To see how one agent is
kept from slowing the others, start at `workers`.
"""
