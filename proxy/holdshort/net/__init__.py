"""Sockets, host names and certificates. Nothing here knows of policies or holds.

Start at `dialer`, the only way that Holdshort connects to an origin.

    outgoing    dialer, upstream (another proxy), trust (root certificates), link_local
    incoming    listeners, ca (certificates shown to agents), server_tls, firewall
    fairness    descriptors (connections for each agent), read_scheduler (reads for each)
    own calls   http_client (for notifications and the like)
"""
