"""Gives the verdict on a request. It does no I/O, except to read policy files.

Start at `Policy.judge` in `policy`, and at `verdict` for what it returns.

    loader      reads a policy file; `checks` finds mistakes across its rules
    schema/     the keys that a policy or a pack may have
    engine/     applies the rules to a request
    patterns/   matches hosts, paths and names
    cel/        evaluates conditions
"""
