# The demo shop's rules. Reads need none: they run at once.
version: 1
review: {own_domains: shop.example.com}
rules:
  - name: emails
    match: {host: shop.example.com, method: POST, path: /emails}
    tier: 1
    effect: send
    preview: {mail: {to: body.to, text: body.text}}
  - name: refunds
    match: {host: shop.example.com, method: POST, path: /refunds}
    tier: 2
    effect: pay
    preview: {money: "{money(body.amount, 'usd')}"}
  - name: products
    match: {host: shop.example.com, method: [PATCH, DELETE], path: "/products/{id}"}
    tier: 1
  - name: bulk-delete
    match: {host: shop.example.com, method: DELETE, path: /customers}
    tier: 2
    effect: destroy
    preview: {affects: "/customers?{query}", count: response.total}
