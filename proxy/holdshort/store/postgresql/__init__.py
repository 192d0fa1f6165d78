"""The PostgreSQL store, which a fleet shares. It needs the `postgresql` extra.

Start at `store`. It reaches the server through `link`, and each write takes the lock in `lock`.
"""
