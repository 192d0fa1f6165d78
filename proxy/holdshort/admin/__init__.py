"""The admin API and the web inbox: for approvers and operators. Start at `routes`.

`routes` declares each endpoint once: its path, the right it needs, and the types that go in and
out. `app` serves that table and `openapi` describes it. The `handlers` get a signed-in caller and
validated `inputs`, and return `views`. The inbox is the static files in inbox/.
"""
