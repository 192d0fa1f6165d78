"""The two HTTP listeners: `addon` loads into stock mitmproxy, and `engine` is the built-in one."""
