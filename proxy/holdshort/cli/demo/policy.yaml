# The demo shop's rules. Reads need none: they run at once.
version: 1
rules:
  - name: emails
    match: {host: shop.example.com, method: POST, path: /emails}
    tier: 1
    effect: send
  - name: refunds
    match: {host: shop.example.com, method: POST, path: /refunds}
    tier: 2
    effect: pay
  - name: bulk-delete
    match: {host: shop.example.com, method: DELETE, path: /customers}
    tier: 2
    effect: destroy
