"""Everything that a node could do without and still keep the five promises, one folder each.

A feature joins the core by subclassing the hooks in `holdshort.core.hooks`, and is listed in
`holdshort.server.features`. Its package docstring says where to start, and names its policy keys,
tables, routes and commands. Its tests are in the folder of the same name under tests/features.
"""
