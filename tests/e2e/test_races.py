import sys

from tests.bench.races import race

# A node that hears a kill, and forgets what is already on its way.
DEAF = """
import asyncio
from holdshort.cli.main import main
from holdshort.core.kills.switch import KillSwitch
from holdshort.net.dialer import Dialer
connect = Dialer.connect_for
async def slowly(*arguments):
    await asyncio.sleep(0.3)
    return await connect(*arguments)
Dialer.connect_for, KillSwitch.track = slowly, lambda *_: None
wait = asyncio.timeout_at
asyncio.timeout_at = lambda when: wait(min(when, asyncio.get_running_loop().time() + 1))
main()
"""


def test_no_request_starts_to_leave_after_a_kill_is_acknowledged(tmp_path):
    endings = race(tmp_path, 40)

    assert endings.keys() <= {"pending", "revoked", "sent", "unknown"}
    assert endings["sent"] > 0


def test_the_race_catches_a_kill_that_misses_a_send(tmp_path):
    assert race(tmp_path, 60, command=(sys.executable, "-c", DEAF))["LEFT LATE"] > 0
