"""Builds a running node from the core and the features. Start at `service`.

`resources` opens everything that can stop a start. `common` is what every node has. A node then
has a `proxy_side`, which agents meet, an `admin_side`, which people meet, or both. `features` lists
the hooks that they run with.
"""
