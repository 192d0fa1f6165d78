"""A user's own mitmproxy script, which does to each request what its path says.

While the file `fault` beside it reads "WHO HOOK", that hook raises. WHO is `holdshort`, `script`
for this script's own hook, or `halt` for it to stop all later addons with AddonHalt.
"""

from pathlib import Path

from mitmproxy import connection, ctx, exceptions

FAULT = Path(__file__).with_name("fault")
HOOKS = (
    *("client_connected", "next_layer", "http_connect", "http_connect_upstream", "requestheaders"),
    *("server_connect", "server_connected", "tls_start_client", "tls_start_server"),
)


def fail_if_told(who, hook):
    if {f"{who} {hook}", f"{who} all"} & set(FAULT.read_text().splitlines()):
        raise exceptions.AddonHalt if who == "halt" else RuntimeError(f"Fault in {who}.")


def faulty(who, hook, original=lambda _: None):
    def call(data):
        for each in who:
            fail_if_told(each, hook)
        return original(data)

    return call


class Meddler:
    def __init__(self):
        self.name = __file__ + ":meddler"
        self.seen = {}

    def running(self):
        holdshort = ctx.master.addons.get("holdshort")
        for hook in HOOKS:
            setattr(holdshort, hook, faulty(["holdshort"], hook, getattr(holdshort, hook)))
            # Halted at next_layer, mitmproxy reads no further, and the client waits in vain.
            who = ["script"] if hook == "next_layer" else ["script", "halt"]
            setattr(self, hook, faulty(who, hook))

    def request(self, flow):
        path = flow.request.path
        self.seen[path] = flow
        if path.startswith("/to-delete/"):
            flow.request.method = "DELETE"
        elif path.startswith("/more/"):
            flow.request.content = b"qty=900"
        elif path.startswith("/direct/"):
            flow.server_conn = connection.Server(address=(flow.request.host, flow.request.port))
        elif path.startswith("/edit/"):
            held = self.seen[path.removeprefix("/edit")].request
            held.path, held.content = "/edited", b"qty=900"

    def response(self, flow):
        flow.response.headers["x-meddler-saw"] = flow.request.headers.get("authorization", "")


addons = [Meddler()]
