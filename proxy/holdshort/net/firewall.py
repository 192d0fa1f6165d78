"""The nftables rules that send a network namespace's traffic through Holdshort."""

import shutil
import subprocess
from dataclasses import dataclass

from holdshort.base.errors import HoldshortError

# Deleting a table that is not there is an error, so it is declared first.
REMOVAL = """\
table inet holdshort
delete table inet holdshort
"""
# Bits of a connection's mark. The others are left to whoever uses them.
_PROXYS_OWN = "0x10000000"
_INBOUND = "0x20000000"


@dataclass(frozen=True, slots=True)
class Firewall:
    uid: int
    """The proxy's user. Every other user's traffic is captured."""
    port: int
    dns_port: int
    admin_port: int

    def script(self) -> str:
        """For `nft -f`, which applies all of it or none."""
        return f"""{REMOVAL}table inet holdshort {{
    chain divert {{
        # Ahead of other address translation, such as a container engine's for its resolver.
        type nat hook output priority -110; policy accept;
        meta skuid {self.uid} return
        meta l4proto {{ tcp, udp }} th dport 53 redirect to :{self.dns_port}
        fib daddr type local return
        meta l4proto tcp redirect to :{self.port}
    }}

    chain arriving {{
        type filter hook input priority 0; policy accept;
        # Only a handshake counts: a connection older than these rules can look inbound too.
        tcp flags & (syn | ack) == syn ct direction original ct mark set ct mark | {_INBOUND}
    }}

    chain leaving {{
        type filter hook output priority 0; policy drop;
        meta skuid {self.uid} meta l4proto tcp ct mark set ct mark | {_PROXYS_OWN}
        meta skuid {self.uid} accept
        fib daddr type local tcp dport {self.admin_port} goto refuse
        fib daddr type local accept
        ct direction reply ct mark & {_INBOUND} != 0 accept
        meta skuid != {self.uid} goto refuse
        # What is left has no owner: the last packets of a closed socket, and the kernel's own.
        ct mark & {_PROXYS_OWN} != 0 accept
        icmp type {{ echo-reply, destination-unreachable }} accept
        icmpv6 type {{ echo-reply, destination-unreachable, packet-too-big }} accept
        icmpv6 type {{ nd-router-solicit, nd-neighbor-solicit, nd-neighbor-advert }} accept
    }}

    chain refuse {{
        meta l4proto tcp reject with tcp reset
        reject
    }}
}}
"""


def apply(script: str) -> None:
    nft = shutil.which("nft") or shutil.which("nft", path="/usr/sbin:/sbin")
    if nft is None:
        raise HoldshortError("Capture needs the nft program. Install the nftables package.")
    done = subprocess.run([nft, "-f", "-"], input=script, capture_output=True, text=True)
    if done.returncode:
        cause = done.stderr.strip().partition("\n")[0]
        raise HoldshortError(
            f"nft changed nothing: {cause}. It needs root or CAP_NET_ADMIN, and a Linux kernel "
            "with nftables and NAT."
        )
