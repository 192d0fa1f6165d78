"""`holdshort demo`: a scripted agent, a small shop, and the real proxy between them.

The proxy is a `holdshort run` subprocess, reached only through its port, its admin API and the
command line, so the demo shows nothing that a user could not do. `tour` joins the parts.
"""
