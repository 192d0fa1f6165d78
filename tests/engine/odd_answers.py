"""Answers that origins should not send and do, with what a client must make of each."""

from dataclasses import dataclass, field

from hyperframe.frame import ExtensionFrame, GoAwayFrame, PingFrame, RstStreamFrame

from tests.engine.scripted import Script, data, fields

OK = b"HTTP/1.1 200 OK\r\n"
SIZED = b"Content-Length: 5\r\n\r\nwhole"
CHUNKED = b"Transfer-Encoding: chunked\r\n\r\n"
CHUNK = b"5\r\nwhole\r\n"
CHUNKS = CHUNK + b"0\r\n\r\n"
STATUS = (":status", "200")
COOKIES = [b"c%d=%b" % (n, b"v" * 200) for n in range(400)]


@dataclass(frozen=True)
class Case:
    script: Script
    status: int = 200
    body: bytes = b"whole"
    fields: dict[bytes, list[bytes]] = field(default_factory=dict)
    options: tuple[str, ...] = ()


def http1(sent, *, closes=False, close_notify=True, raw_after=b"", **expected):
    script = Script(sent, stays=not closes, close_notify=close_notify, raw_after=raw_after)
    return Case(script, **expected)


def http2(*frames, closes=False, **expected):
    return Case(Script(b"".join(frames), http2=True, stays=not closes), **expected)


def header1(line, *values, name=b"x-a"):
    return http1(OK + line + b"\r\n" + SIZED, fields={name: list(values)})


def header2(name, value, *values):
    return http2(fields(STATUS, (name, value)), data(b"whole"), fields={name.lower(): list(values)})


def trailer1(line, *values, name=b"x-sum"):
    return http1(OK + CHUNKED + CHUNK + b"0\r\n" + line + b"\r\n\r\n", fields={name: list(values)})


def trailer2(name, value, *values):
    frames = fields(STATUS), data(b"whole", end=False), fields((name, value), end=True)
    return http2(*frames, fields={name.lower(): list(values)})


def extension_frame():
    frame = ExtensionFrame(0xFA, 0)
    frame.parse_body(memoryview(b"x"))
    return frame.serialize()


# curl gets the same status and body from each of these directly.
LIKE_CURL = {
    "no reason": http1(b"HTTP/1.1 200\r\n" + SIZED),
    "no space before the reason": http1(b"HTTP/1.1 200OK\r\n" + SIZED),
    "spaces in the status line": http1(b"HTTP/1.1  200  OK \r\n" + SIZED),
    "odd bytes in the reason": http1(
        b"HTTP/1.1 200 \xe9\x01\rX-A: 1\r\n" + SIZED, fields={b"x-a": []}
    ),
    "HTTP/2 in the status line": http1(b"HTTP/2 200 OK\r\n" + SIZED),
    "status 999": http1(b"HTTP/1.1 999 No\r\n" + SIZED, status=999),
    "bare LF": http1(
        b"HTTP/1.1 200 OK\nX-A: 1\nContent-Length: 5\n\nwhole", fields={b"x-a": [b"1"]}
    ),
    "folded value": header1(b"X-A: 1\r\n\t 2", b"1 2"),
    "folded from the start": header1(b"X-A:\r\n 1", b"1"),
    "space before the colon": header1(b"X-A \t: 1", b"1"),
    "empty name": header1(b": 1", name=b""),
    "pseudo-header": header1(b":status: 500", name=b""),
    "space in a name": header1(b"X A: 1", name=b"x a"),
    "odd bytes in a name": header1(b"X-\xe9(: 1", name=b"x-\xe9("),
    "empty value": header1(b"X-A:", b""),
    "high bytes in a value": header1(b"X-A: \xe9\xff\xc3\xa0", b"\xe9\xff\xc3\xa0"),
    "controls in a value": header1(b"X-A: 1\x012\x7f3\t4", b"1 2 3\t4"),
    "bare CR in a value": header1(b"X-A: 1\rX-B: 2", b"1 X-B: 2"),
    "TE": header1(b"TE: gzip", name=b"te"),
    "Upgrade": header1(b"Upgrade: h2,h2c\r\nConnection: Upgrade", name=b"upgrade"),
    "huge value": header1(b"X-A: " + b"a" * 60_000, b"a" * 60_000),
    "many cookies": header1(
        b"\r\n".join(b"Set-Cookie: " + each for each in COOKIES), *COOKIES, name=b"set-cookie"
    ),
    "length twice": header1(b"Content-Length: 5", b"5", name=b"content-length"),
    "length as a list": http1(
        OK + b"Content-Length: 5, 5\r\n\r\nwhole", fields={b"content-length": [b"5"]}
    ),
    "length with zeros": http1(OK + b"Content-Length: 005\r\n\r\nwhole"),
    "length with a plus": http1(OK + b"Content-Length: +5\r\n\r\nwhole"),
    "length and chunked": http1(
        OK + b"Content-Length: 3\r\n" + CHUNKED + CHUNKS, fields={b"content-length": []}
    ),
    "more than the length": http1(OK + SIZED + OK + SIZED),
    "chunked twice": http1(OK + b"Transfer-Encoding: Chunked\r\n" + CHUNKED + CHUNKS),
    "chunked in HTTP/1.0": http1(b"HTTP/1.0 200 OK\r\n" + CHUNKED + CHUNKS),
    "identity": http1(OK + b"Transfer-Encoding: identity\r\n" + SIZED, closes=True),
    "chunk extensions": http1(OK + CHUNKED + b'5;a="b;c"\r\nwhole\r\n0;d\r\n\r\n'),
    "spaces after a chunk size": http1(OK + CHUNKED + b"05 \t;a\r\nwhole\r\n0 \r\n\r\n"),
    "bare LF in chunks": http1(OK + CHUNKED + b"2\nwh\n3\r\nole\n0\n\n"),
    "trailer": trailer1(b"X-Sum: 1", b"1"),
    "trailer with spaces": trailer1(b"X-Sum : 1 ", b"1"),
    "length as a trailer": trailer1(
        b"Content-Length: 9\r\nConnection: close", name=b"content-length"
    ),
    "forged trailer": trailer1(b"Holdshort-Status: pending", name=b"holdshort-status"),
    "1xx": http1(b"HTTP/1.1 100\r\n\r\nHTTP/1.1 103 Hints\r\nLink : </a>\r\n\r\n" + OK + SIZED),
    "204 with a length": http1(
        b"HTTP/1.1 204 No\r\nContent-Length: 5\r\n\r\n", status=204, body=b""
    ),
    "204 with a body": http1(b"HTTP/1.1 204 No\r\n" + SIZED, status=204, body=b""),
    "204 with chunks": http1(b"HTTP/1.1 204 No\r\n" + CHUNKED + b"0\r\n\r\n", status=204, body=b""),
    "304 with a body": http1(b"HTTP/1.1 304 No\r\n" + SIZED, status=304, body=b""),
    "HEAD with a body": http1(
        OK + SIZED, body=b"", options=("-I",), fields={b"content-length": [b"5"]}
    ),
    "HEAD with two lengths": http1(
        OK + b"Content-Length: 3\r\n" + SIZED, body=b"", options=("-I",)
    ),
    "HEAD with chunks": http1(OK + CHUNKED, body=b"", options=("-I",)),
    "until close": http1(b"HTTP/1.0 200 OK\r\n\r\nwhole", closes=True),
    "until close, no close_notify": http1(OK + b"\r\nwhole", closes=True, close_notify=False),
    "no close_notify": http1(OK + SIZED, closes=True, close_notify=False),
    "bad TLS record after the end": http1(
        OK + SIZED, raw_after=b"\x17\x03\x03\x00\x20" + bytes(32)
    ),
    "h2 space after a value": header2(b"x-cache", b"hit ", b"hit"),
    "h2 tab before a value": header2(b"x-cache", b"\thit", b"hit"),
    "h2 high bytes in a value": header2(b"x-a", b"\xe9\xff", b"\xe9\xff"),
    "h2 many cookies": http2(
        fields(STATUS, *[(b"set-cookie", each) for each in COOKIES]),
        data(b"whole"),
        fields={b"set-cookie": COOKIES},
    ),
    "h2 trailer with a space": trailer2(b"x-sum", b"1 ", b"1"),
    "h2 forged trailer": trailer2(b"holdshort-status", b"pending"),
    "h2 1xx": http2(fields((":status", "103"), ("link", "</a> ")), fields(STATUS), data(b"whole")),
    "h2 304 with a length": http2(
        fields((":status", "304"), ("content-length", "5")), data(b""), status=304, body=b""
    ),
    "h2 HEAD with a length": http2(
        fields(STATUS, ("content-length", "5")), data(b""), body=b"", options=("-I",)
    ),
    "h2 other frames": http2(
        extension_frame(), fields(STATUS), PingFrame().serialize(), data(b"whole")
    ),
    "h2 GOAWAY first": http2(
        GoAwayFrame(last_stream_id=1).serialize(), fields(STATUS), data(b"whole")
    ),
    "h2 GOAWAY with an error": http2(
        fields(STATUS), GoAwayFrame(last_stream_id=1, error_code=11).serialize(), data(b"whole")
    ),
    "h2 reset after the end": http2(fields(STATUS), data(b"whole"), RstStreamFrame(1).serialize()),
}

# Some versions of curl refuse these, but each can mean only one thing.
UNAMBIGUOUS = {
    "fold with nothing before it": header1(b" X-A: 1"),
    "line with no colon": header1(b"X-A: 1\r\nnonsense\r\n 2", b"1"),
    "second status line": header1(b"HTTP/1.1 200 OK"),
    "made-up coding": http1(OK + b"Transfer-Encoding: binary\r\n\r\nwhole", closes=True),
    "trailer with no colon": trailer1(b"nonsense"),
    "lower-case version": http1(b"http/1.1 200 OK\r\n" + SIZED),
    "HTTP/1.2": http1(b"HTTP/1.2 200 OK\r\n" + SIZED),
    "blank line first": http1(b"\r\n" + OK + SIZED),
    "space before the length's colon": http1(OK + b"Content-Length : 5\r\n\r\nwhole"),
    "empty length": http1(OK + b"Content-Length:\r\n\r\nwhole", closes=True),
    "h2 capitals in a name": header2(b"X-A", b"1", b"1"),
    "h2 space in a name": header2(b"x a", b"1"),
    "h2 control in a value": header2(b"x-a", b"1\x012", b"1 2"),
    "h2 Connection": header2(b"connection", b"keep-alive"),
    "h2 Transfer-Encoding": header2(b"transfer-encoding", b"chunked"),
    "h2 length with a space": header2(b"content-length", b"5 ", b"5"),
    "h2 length twice": http2(fields(STATUS, *[("content-length", "5")] * 2), data(b"whole")),
    "h2 204 with a length": http2(
        fields((":status", "204"), ("content-length", "5"), end=True), status=204, body=b""
    ),
    "h2 status as a trailer": trailer2(b":status", b"500"),
}

REFUSED = {
    "no status line": http1(b"whole\r\n\r\n", closes=True),
    "status of two digits": http1(b"HTTP/1.1 20 OK\r\n" + SIZED),
    "status of four digits": http1(b"HTTP/1.1 2000 OK\r\n" + SIZED),
    "101 unasked": http1(b"HTTP/1.1 101 Go\r\nUpgrade: h2c\r\n\r\n", closes=True),
    "head cut short": http1(OK + b"X-A: 1\r\n", closes=True),
    "head too large": http1(OK + b"X-A: %b\r\n" % (b"a" * 1000) * 310 + SIZED),
    "too many headers": http1(OK + b"A:\r\n" * 5000 + SIZED),
    "NUL in a value": header1(b"X-A: 1\x002"),
    "two lengths": header1(b"Content-Length: 3"),
    "negative length": http1(OK + b"Content-Length: -5\r\n\r\nwhole", closes=True),
    "length in words": http1(OK + b"Content-Length: five\r\n\r\nwhole", closes=True),
    "compressed in transfer": http1(OK + b"Transfer-Encoding: gzip, chunked\r\n\r\n" + CHUNKS),
    "h2 line break in a value": header2(b"x-a", b"1\r\nset-cookie: a=b"),
    "h2 no status": http2(fields(("x-a", "1")), data(b"whole")),
    "h2 two lengths": http2(
        fields(STATUS, ("content-length", "5"), ("content-length", "3")), data(b"whole")
    ),
}

BROKEN_OFF = {
    "short of its length": http1(OK + SIZED[:-1], closes=True),
    "inside a chunk": http1(OK + CHUNKED + b"5\r\nwho", closes=True),
    "no last chunk": http1(OK + CHUNKED + CHUNK, closes=True),
    "no last chunk, with a length": http1(
        OK + b"Content-Length: 5\r\n" + CHUNKED + CHUNK, closes=True
    ),
    "inside the trailers": http1(OK + CHUNKED + CHUNK + b"0\r\nX-Sum: 1", closes=True),
    "chunk longer than its size": http1(OK + CHUNKED + b"3\r\nwhole\r\n0\r\n\r\n", closes=True),
    "NUL in a trailer": trailer1(b"X-Sum: 1\x002"),
    "chunk size in words": http1(OK + CHUNKED + CHUNK + b"zero\r\n\r\n"),
    "bad TLS record before the end": http1(
        OK + b"\r\nwho", raw_after=b"\x17\x03\x03\x00\x20" + bytes(32)
    ),
    "h2 short of its length": http2(fields(STATUS, ("content-length", "9")), data(b"whole")),
    "h2 past its length": http2(fields(STATUS, ("content-length", "3")), data(b"whole")),
    "h2 reset": http2(fields(STATUS), data(b"who", end=False), RstStreamFrame(1, 2).serialize()),
    "h2 closed": http2(fields(STATUS), data(b"who", end=False), closes=True),
    "h2 GOAWAY, then closed": http2(
        fields(STATUS),
        data(b"who", end=False),
        GoAwayFrame(last_stream_id=1, error_code=2).serialize(),
        closes=True,
    ),
}
