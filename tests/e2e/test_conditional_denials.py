"""A denial with a condition, and a tier 0 rule after it, through the running product."""

POLICY = """
rules:
  - {match: {path: /reset}, when: true == body.force, deny: No.}
  - {match: {path: /close}, when: "body.account in [1001, 1002]", deny: No.}
  - {match: {path: /bulk}, when: "body.items.exists(i, i.force == true)", deny: No.}
  - match: {path: /pay}
    when: |
      // don't pay much
      has(body.amount) && int(body.amount) > 5000 && agent != 'x'
    deny: No.
  - {tier: 0}
"""
# For each path, a body to deny and a body to send.
BODIES = {
    "/reset": ("force=true", "force=false"),
    "/close": ("account=1001", "account=2000"),
    "/bulk": ("items[0][force]=true", "items[0][force]=false"),
    "/pay": ('{"amount": 900000}', '{"amount": 900}'),
    "/pay?cents": ('{"amount": 5000.9}', '{"amount": 49.99}'),
}


def test_only_what_no_denial_could_mean_reaches_the_origin(launch):
    product = launch(policy=POLICY)

    with product.client() as agent:
        replies = [
            agent.post(f"https://shop.example.com{path}", content=body)
            for path, bodies in BODIES.items()
            for body in bodies
        ]

    assert [each.headers.get("holdshort-status") for each in replies] == ["denied", None] * 5
    assert [each.body.decode() for each in product.origin.requests] == [
        sent for _, sent in BODIES.values()
    ]
