"""WebSockets: the upgrade, then frames in both directions."""
