import gzip
import json
import threading

import pytest

from holdshort.base.errors import HoldshortError
from holdshort.features.policy_tools import recording
from holdshort.features.policy_tools.traffic import read_traffic
from holdshort.policy.verdict import Verdict
from holdshort.request.effect import Effect
from holdshort.request.http import Request

VERDICT = Verdict(1, Effect.WRITE, "default")


def notice(recorder, body, *headers):
    request = Request("POST", "https", "shop.example.com", 443, "/", headers, body)
    recorder.notice("held", request, "agent", VERDICT)


def test_bodies_come_back_as_the_policy_saw_them_or_marked_as_left_out(tmp_path):
    recorder = recording.Recorder(tmp_path / "r", 1 << 20)
    notice(recorder, gzip.compress(b"a=1"), ("Content-Encoding", "gzip"))
    for body in (b"\xff\xfe\xfd", None, b"x" * (recording.LARGEST_BODY + 1)):
        notice(recorder, body)
    recorder.close()

    with (tmp_path / "r").open() as text:
        requests = [sample.request for sample in read_traffic(text)]

    assert [each.body for each in requests] == [b"a=1", b"\xff\xfe\xfd", None, None]
    assert requests[0].headers == ()


def test_an_existing_file_is_made_private_and_kept_within_the_limit(tmp_path):
    file = tmp_path / "r"
    file.write_text('{"cut')
    recorder = recording.Recorder(file, 1000)
    for _ in range(20):
        notice(recorder, b"a=1")
    recorder.close()

    assert (file.stat().st_mode & 0o777, file.stat().st_size <= 1000) == (0o600, True)
    assert {json.loads(line)["body"] for line in file.read_text().splitlines()[1:]} == {"a=1"}


def test_a_stalled_writer_costs_lines_and_delays_nobody(tmp_path, monkeypatch):
    released = threading.Event()
    monkeypatch.setattr(recording, "_line", lambda _: released.wait() and b"x\n")
    recorder = recording.Recorder(tmp_path / "r", 1 << 20)
    for _ in range(100):
        notice(recorder, b"x" * recording.LARGEST_BODY)
    released.set()
    recorder.close()

    assert len((tmp_path / "r").read_text().split()) == 32


def test_a_file_that_cannot_be_opened_is_named(tmp_path):
    with pytest.raises(HoldshortError, match=r"Cannot record to .*missing"):
        recording.Recorder(tmp_path / "missing/r", 1)
