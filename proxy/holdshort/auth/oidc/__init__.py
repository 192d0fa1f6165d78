"""Company sign-in, by OpenID Connect. Only `jwts` imports joserfc, and is loaded on first use."""
