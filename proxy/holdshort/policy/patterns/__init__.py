"""The patterns in a rule's `match`: `hosts`, `paths`, and `names` of operations and tools.

Start at `paths`. Origins differ on what a path means, so `path_readings` lists each meaning.
"""
