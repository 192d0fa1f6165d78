"""What a request would do, shown to its approver and checked again just before it leaves.

Start at `previewer`. `origin_reader` reads the origin, and `compose` builds the sections: a `diff`,
`dry_runs`, `counts`, `lookups`, a `mail`, a git `push` or `calls`. `recheck` says whether an
approved preview is still true.

    policy:   a rule's preview, review.own_domains
    manual:   docs/policy.md#previews
"""
