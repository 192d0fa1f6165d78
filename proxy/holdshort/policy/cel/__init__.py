"""CEL, evaluated so that a result holds however the origin reads the request.

`syntax` makes a tree of an expression. `evaluation` walks it, and each lookup and comparison
(`equality`) raises Undecided if origins could differ on it. Doubt thus comes from the values that
meet, and never from how the expression is spelt. `conversions` keeps what `int()` and the like
would lose. `typecheck` and `satisfiability` find conditions that can never be true, and `advice`
says what to write for one that is not CEL.
"""
