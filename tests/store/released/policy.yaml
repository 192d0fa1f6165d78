defaults: {expires: 3650d, approval_valid: 3650d}
rules:
  - name: refunds
    match: {method: POST, path: /refunds}
    summary: "Refund {body.amount}"
  - name: payouts
    match: {method: POST, path: /payouts}
    tier: 2
    approvers: {count: 2}
  - name: prices
    match: {method: PATCH, path: "/products/{id}"}
    preview: {before: "/products/{id}"}
  - name: tags
    match: {method: POST, path: /tags}
    tier: 1
