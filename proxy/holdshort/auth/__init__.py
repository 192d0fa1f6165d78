"""Who is calling, and what they may do. Start at `roles`, then `tokens`.

roles           the roles, and the rights of each
tokens          the tokens of people and of agents; `authenticator` looks them up
agents          which agent is on a connection to the proxy
sessions        a browser's session in the inbox; `session_finder` looks them up
accounts        the people who sign in through `oidc`
"""
