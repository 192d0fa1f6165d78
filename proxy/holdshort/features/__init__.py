"""All that is built on the core, one folder each.

A feature joins the core by subclassing the hooks in `holdshort.core.hooks`, and is listed in
`holdshort.server.features`. Its package docstring says where to start, and names its policy keys,
tables, routes and commands. Its tests are in tests/features, tests/fleet or tests/e2e.

`restore` and `fleet` are not optional: they keep the promises after a restore and across nodes.
"""
