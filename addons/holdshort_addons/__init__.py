"""The HTTP listener, `engine`, and the `addon` that puts stock mitmproxy in front of it."""
