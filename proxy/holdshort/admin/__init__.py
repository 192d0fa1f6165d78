"""The admin API.

`routes` declares each endpoint once: its path, the right it needs, and the types that go in and
out. `app` serves that table and `openapi` describes it. Handlers see a `Call` with a signed-in
caller and validated `inputs`, and return `views`, which clients can import without the server.
"""
