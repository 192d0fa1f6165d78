"""Made-up holds with one fault, which show whether approvers read what they approve.

Start at `service`. `generate` makes a canary from a real hold, with one of the `faults`, and
`canary_store` opens it. The core never approves or sends a hold whose fingerprint marks it as one.

    policy:   review.canary_rate
    tables:   canaries, canaries_due
    routes:   /v1/canaries
    manual:   docs/audit.md#canaries
"""
