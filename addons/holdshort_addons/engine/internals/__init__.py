"""Every use of mitmproxy's private API. Review this package on each upgrade of mitmproxy.

A mitmproxy layer does no I/O: it takes events and yields commands. A Wire drives one connection's
layers (TLS, then HTTP/1.1 or HTTP/2), and presents each request on it as a Stream to await.
"""

from holdshort_addons.engine.internals import host_names  # noqa: F401 (it patches mitmproxy)
