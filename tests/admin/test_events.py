import asyncio
import json
import socket
from contextlib import asynccontextmanager

from holdshort.admin import streams
from holdshort.audit import chain
from holdshort.auth import tokens
from holdshort.auth.roles import Role


@asynccontextmanager
async def following(api, role="approver", **headers):
    if role:
        headers["Authorization"] = f"Bearer {api.secrets[role]}"
    async with api.client.stream("GET", "/v1/events", headers=headers) as reply:
        assert reply.headers["content-type"] == "text/event-stream"
        yield events(reply)


async def events(reply):
    async for line in reply.aiter_lines():
        if line.startswith("id: "):
            event_id = line.removeprefix("id: ")
        elif line.startswith("data: "):
            yield event_id, json.loads(line.removeprefix("data: "))


async def test_it_tells_of_holds_and_kills_and_gives_away_no_more_of_the_log(api):
    async with following(api) as stream:
        await api.create_token("someone", Role.AUDITOR)
        hold = await api.open_hold()
        kill = (await api.post("/v1/kill", reason="Private.")).json()

        (_, opened), (_, killed) = await anext(stream), await anext(stream)

    assert opened.pop("time") <= killed.pop("time")
    assert opened == {"type": "hold.opened", "hold": hold.split("/")[-1], "state": "pending"}
    assert killed == {"type": "kill.set", "kill": kill["id"]}


async def test_a_client_that_comes_back_gets_what_it_missed(api):
    async with following(api) as stream:
        hold = await api.open_hold()
        last_id, _ = await anext(stream)
    await api.post(f"{hold}/reject", reason="No.")

    async with following(api, **{"Last-Event-ID": last_id}) as stream:
        assert (await anext(stream))[1]["type"] == "hold.rejected"


async def test_it_ends_when_its_token_is_revoked(api):
    token, api.secrets["leaver"] = await api.create_token("leaver", Role.APPROVER)
    async with following(api, "leaver") as stream:
        await api.store.write(lambda tx: tokens.revoke(tx, token.id, "root"))
        await api.open_hold()

        assert [event async for event in stream] == []


async def test_it_ends_when_its_session_does(api):
    session = {"Holdshort-CSRF": (await api.post("/v1/session")).json()["csrf"]}
    async with following(api, None, **session) as stream:
        await api.request("POST", "/v1/session/end", None, session)

        assert [event async for event in stream] == []


async def test_a_reader_that_stops_reading_is_dropped_and_frees_its_place(api, monkeypatch):
    monkeypatch.setattr(streams, "MOST_PER_PERSON", 1)
    monkeypatch.setattr(streams, "_WRITE_SECONDS", 0.05)
    loop, token = asyncio.get_running_loop(), api.secrets["admin"].encode()

    async def has_a_place():
        bad_id = {"Last-Event-ID": "none"}
        return (await api.request("GET", "/v1/events", headers=bad_id)).status_code != 429

    with socket.socket() as idle:
        idle.setblocking(False)
        idle.setsockopt(socket.SOL_SOCKET, socket.SO_RCVBUF, 1024)
        await loop.sock_connect(idle, ("127.0.0.1", api.port))
        head = b"GET /v1/events HTTP/1.1\r\nHost: x\r\nAuthorization: Bearer %s\r\n\r\n" % token
        await loop.sock_sendall(idle, head)
        assert await loop.sock_recv(idle, 12) == b"HTTP/1.1 200"
        assert not await has_a_place()

        async def dropped_under_more():
            await api.store.write(lambda tx: chain.append(tx, "kill.test", "x", kill="k" * 2**20))
            return await has_a_place()

        await api.until(dropped_under_more)
