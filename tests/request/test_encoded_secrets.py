"""Secrets in text that is sent in base64 or as quoted-printable."""

import base64
import json
import random
from email.message import EmailMessage
from email.policy import SMTP
from urllib.parse import quote_plus

import pytest

from holdshort.request.redaction.redact import redact_target, redact_text, show
from tests.support.parsing import FORM, parsed

SECRET = b"hunter2hunter2"
MAIL, JSON = "message/rfc822", "application/json"
FILES = [
    b"DB_PASS=%s",
    "# réglages ???>>>\nHOST=db.internal.example\nDB_PASS=é字&%s\nPORT=5432\n".encode(),
    b"# A line that is long enough to be wrapped, so that the secret lies across.\nPW=%s\n",
    b'{"user": "app", "password": "a b %s"}',
    b"db:\n  user: app\n  password: %s\n",
    b"DATABASE_URL=postgres://app:%s@db/shop\n",
    b"INSERT INTO users (name, password) VALUES ('a', '%s');",
]


def b64(data):
    return base64.b64encode(data).decode()


def mail(file, cte="base64"):
    message = EmailMessage(SMTP)
    message["To"] = "a@example.com"
    message.set_content("See the file.")
    message.add_attachment(file, "application", "octet-stream", filename=".env", cte=cte)
    return message.as_bytes()


def seen(body, kind):
    return show(parsed(body, kind).request).body.decode()


def spellings(secret, layers):
    """The digits that stand for it alone, wherever in a group of three bytes it starts."""
    found = [secret]
    for _ in range(layers):
        found = [base64.b64encode(each[at:])[:-4] for each in found for at in range(3)]
    return [each.decode() for each in found]


CARRIERS = {
    "smtp": lambda file: (mail(file), MAIL, 1),
    "json": lambda file: (json.dumps({"attachments": [{"content": b64(file)}]}), JSON, 1),
    "wrapped": lambda file: (json.dumps([base64.encodebytes(file).decode()]), JSON, 1),
    "escaped": lambda file: (
        f'["{b64(file)}"]'.replace("/", "\\/").replace("+", "\\u002B"),
        JSON,
        1,
    ),
    "gmail": lambda file: (
        f'{{"raw": "{base64.urlsafe_b64encode(mail(file)).decode()}"}}',
        JSON,
        2,
    ),
    "ses": lambda file: (f"RawMessage.Data={quote_plus(b64(mail(file)))}&a=1", FORM, 2),
}


@pytest.mark.parametrize("carrier", CARRIERS)
def test_a_secret_leaves_a_file_in_base64(carrier):
    for file in FILES:
        body, kind, layers = CARRIERS[carrier](file % SECRET)

        kept = "".join(seen(body, kind).replace("\\n", "").split())

        assert "[redacted]" in kept, file
        assert [each for each in spellings(SECRET, layers) if each in kept] == [], file


def test_only_the_digits_of_the_secret_go():
    before, secret, after = b"HOST=db\nDB_PASS=  ", b"abc&def12", b"\nrm -rf /srv\n"
    text, expected = b64(before + secret + after), f"{b64(before)}[redacted]{b64(after)}"

    assert seen(json.dumps([text]), JSON) == json.dumps([expected])
    assert redact_text(text, parsed().request) == expected
    assert redact_target(parsed(target=f"/?file={text}").request) == f"/?file={expected}"


def test_a_card_leaves_a_file_in_base64():
    before = b"name,card\nAnn Lee,"

    assert seen(b64(before + b"4242424242424242"), "text/plain") == f"{b64(before)}[redacted]=="


@pytest.mark.parametrize("after", ["\nreboot", "\r\n--boundary--", " rm -rf /"])
def test_what_follows_the_base64_stays(after):
    assert seen(b64(b"ADMIN_PASS= hunter") + after, "text/plain").endswith(f"[redacted]{after}")


@pytest.mark.parametrize(
    "file",
    [
        b"token='/srv/data'; rm -rf $token\nPASSWORD=$(reboot)\nPORT=5432\n",
        b"%PDF-1.7 and some more text\n" + random.Random(0).randbytes(100_000),
    ],
    ids=["text", "binary"],
)
def test_a_file_with_no_secret_stays_whole(file):
    body = mail(file)

    assert seen(body, MAIL) == body.decode()


def test_a_secret_leaves_a_quoted_printable_part_across_its_line_breaks():
    message = EmailMessage(SMTP)
    message.add_attachment(f"DB_PASS={SECRET.decode() * 9}\nPORT=5432\n", cte="quoted-printable")

    kept = seen(message.as_bytes(), MAIL)

    assert ("hunter" in kept, "PORT=3D5432" in kept) == (False, True)
