"""A pod with Holdshort and an agent in it, wired to a small world that has nothing beyond it."""

import contextlib
import os
import secrets
import socket
import subprocess
import tempfile
from pathlib import Path

from holdshort.net.ca import Authority
from tests.support.namespaces import Namespace
from tests.support.origin import Origin
from tests.support.product import HOLDSHORT, Admin, Product
from tests.support.resolver import Resolver
from tests.support.waiting import PATIENCE

PROXY_UID, AGENT_UID = 10001, 10002
POD, POD6, RESOLVER = "192.0.2.2", "2001:db8::2", "192.0.2.53"
SHOP, SHOP6, DB = "192.0.2.10", "2001:db8::10", "192.0.2.20"
OUTSIDER, OUTSIDER6 = "192.0.2.66", "2001:db8::66"
ZONE = {
    "shop.example.com": SHOP,
    "six.example.com": SHOP6,
    "mirror.example.com": SHOP,
    "db.example.com": DB,
    "denied.example.com": OUTSIDER,
}
POLICY = f"""
tunnel: ["db.example.com:3306", "db.example.com:6432", "db.example.com:22",
  "mirror.example.com:443", "{DB}:5432"]
rules:
  - {{match: {{host: denied.example.com}}, deny: Not that host.}}
  - {{match: {{host: shop.example.com, path: /search}}, tier: 0, effect: read}}
"""
INSTALL = ("capture", "install", f"--uid={PROXY_UID}", "--port=8082", "--admin-port=8081")
PYTHON = "/usr/bin/python3"  # the system's, which any user can run


def _as_user(uid):
    return "setpriv", f"--reuid={uid}", f"--regid={uid}", "--clear-groups"


def _family(host):
    return socket.AF_INET6 if ":" in host else socket.AF_INET


class Pod:
    """Its parts last as long as `stack`. Use them inside `world.entered()`."""

    def __init__(self, stack):
        self._stack = stack
        self.folder = Path(stack.enter_context(tempfile.TemporaryDirectory()))
        self.folder.chmod(0o755)
        self.world, self.inside = (stack.enter_context(Namespace()) for _ in range(2))
        self._wire_up()
        with self.world.entered():
            self._populate()
        self.holdshort(*INSTALL)
        self._rules = self.rules()
        self._start_product()

    def holdshort(self, *arguments):
        return self.inside.run(*HOLDSHORT, *arguments)

    def rules(self):
        return self.inside.run("nft", "list", "ruleset")

    @contextlib.contextmanager
    def uncaptured(self):
        self.inside.run("nft", "delete", "table", "inet", "holdshort")
        try:
            yield
        finally:
            self.inside.run("nft", "-f", "-", stdin=self._rules)

    def start(self, *command):
        """Start a command as the agent, with no privilege and no proxy setting."""
        variables = dict.fromkeys(
            ("SSL_CERT_FILE", "CURL_CA_BUNDLE", "NODE_EXTRA_CA_CERTS"), str(self.folder / "ca.pem")
        )
        return subprocess.Popen(
            [*self.inside.prefix, *_as_user(AGENT_UID), "--no-new-privs", *command],
            env={"PATH": os.environ["PATH"], **variables},
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
            text=True,
        )

    def agent(self, *command):
        """Run a command as the agent, and return all that it printed."""
        return output(self.start(*command))

    def name_the_agent(self):
        """For a client that will not run as a user with no name. Only the pod sees it."""
        (users := self.folder / "passwd").write_text(f"agent:x:{AGENT_UID}:{AGENT_UID}::/:\n")
        users.chmod(0o644)
        self.inside.run("mount", "--bind", users, "/etc/passwd")

    def tidy(self):
        self.admin.resume()
        for hold in self.admin.holds(state="pending"):
            self.admin.reject(hold, "The test is over.")
        for part in (*self._origins, self.resolver):
            part.reset()
        self.datagrams()

    def datagrams(self):
        """Those that have reached the outsider since the last call."""
        received = b""
        for sock in self._udp:
            with contextlib.suppress(BlockingIOError):
                while True:
                    received += sock.recv(2048, socket.MSG_DONTWAIT)
        return received

    def restart(self):
        self.product.start()
        self.product.admin_url = f"http://{POD}:8081"

    def listen(self, host, port):
        sock = socket.create_server((host, port), family=_family(host))
        sock.settimeout(PATIENCE)
        return self._stack.enter_context(sock)

    def _wire_up(self):
        self.world.run(*f"ip link add eth0 type veth peer eth0 netns {self.inside.pid}".split())
        outside = (RESOLVER, SHOP, SHOP6, DB, OUTSIDER, OUTSIDER6)
        for namespace, addresses in ((self.world, outside), (self.inside, (POD, POD6))):
            sized = (f"{each}/64 nodad" if ":" in each else f"{each}/24" for each in addresses)
            script = "".join(f"address add dev eth0 {each}\n" for each in sized)
            namespace.run("ip", "-batch", "-", stdin=f"{script}link set eth0 up\n")
        self.inside.run("ip", "route", "add", "default", "via", RESOLVER)
        (resolv_conf := self.folder / "resolv.conf").write_text(f"nameserver {RESOLVER}\n")
        resolv_conf.chmod(0o644)
        self.inside.run("mount", "--bind", resolv_conf, "/etc/resolv.conf")

    def _populate(self):
        enter, authority = self._stack.enter_context, Authority.generate("Test origin CA")
        places = (SHOP, 443), (SHOP, 80), (SHOP6, 443), (OUTSIDER, 443), (OUTSIDER6, 443)
        self._origins = [enter(Origin(authority, listener=self.listen(*at))) for at in places]
        self.shop, self.plain_shop, self.shop6, *self.outsiders = self._origins
        self.databases = {port: self.listen(DB, port) for port in (3306, 5432)}
        self.resolver = enter(Resolver(ZONE, (RESOLVER, 53)))
        self._udp = []
        for host in (OUTSIDER, OUTSIDER6):
            for port in (53, 443):
                self._udp.append(enter(socket.socket(_family(host), socket.SOCK_DGRAM)))
                self._udp[-1].bind((host, port))

    def _start_product(self):
        (token := self.folder / "token").write_text(secrets.token_hex(32))
        token.chmod(0o600)
        (self.folder / "data").mkdir(0o700)
        os.chown(self.folder / "data", PROXY_UID, PROXY_UID)
        # The checkout and its Python may be where only their owner can read.
        reading = ("--inh-caps=+dac_read_search", "--ambient-caps=+dac_read_search")
        self.product = Product(
            self.folder,
            self.shop,
            *("--transparent=127.0.0.1:8082", "--admin=0.0.0.0:8081"),
            f"--admin-token-file={token}",
            policy=POLICY,
            connect_to=[":::"],
            command=(*self.inside.prefix, *_as_user(PROXY_UID), *reading, *HOLDSHORT),
        )
        for file in (token, self.product.policy_file, self.folder / "origin-ca.pem"):
            os.chown(file, PROXY_UID, PROXY_UID)
        self._stack.push(self.product)
        self.restart()
        self.admin = Admin(self.product, token.read_text())
        trusted = self.product.ca_file.read_bytes() + self.shop.authority.certificate_pem
        (self.folder / "ca.pem").write_bytes(trusted)
        (self.folder / "ca.pem").chmod(0o644)


def output(process):
    try:
        return process.communicate(timeout=PATIENCE)[0]
    finally:
        process.kill()
