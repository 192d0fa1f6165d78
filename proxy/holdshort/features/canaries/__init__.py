"""Made-up holds with one fault, which show whether approvers read what they approve.

Start at `service`. `generate` makes a canary from a real hold, with one of the `faults`, and
`canary_store` opens it. The core never approves or sends a hold whose fingerprint marks it as one.
Until a canary is decided it must pass for a real hold, so the core, grants, tripwires, notify,
oversight and the admin views each know of canaries too.

    policy:   review.canary_rate
    tables:   canaries, canaries_due
    routes:   /v1/canaries
    manual:   docs/audit.md#canaries
"""
