"""Formats the admin API's holds as text, for `show`, `review`, `answer` and the demo.

Start with `hold_text`, which puts the other modules' parts together. `lines` keeps what an agent
wrote apart from what Holdshort wrote.
"""
