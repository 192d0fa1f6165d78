import json

import pytest

from holdshort.request.http import Request
from holdshort.request.redaction.redact import redact_target, redact_text, show
from holdshort.request.redaction.secrets import Secrets
from tests.support.specimens import CARD, GITHUB, NOISE

SECRETS = Secrets(frozenset({"pin", "data", "x-shop"}), frozenset({"81:open/sésame"}))


def request(target="/", body="", *headers):
    return Request("POST", "https", "shop.example.com", 443, target, headers, body.encode())


@pytest.mark.parametrize(
    "spelling", ["81:open%2Fs%C3%A9same", "%381%3aopen/s%c3%a9same", "81%253Aopen%252Fs%C3%A9same"]
)
def test_a_value_in_the_path_is_redacted_however_it_is_escaped(spelling):
    assert redact_target(request(f"/bot{spelling}/send?a=1"), SECRETS) == "/bot[redacted]/send?a=1"


def test_a_short_value_hides_nothing_outside_the_path():
    shown = show(request("/9000/pay?n=9000", "amount=9000"), Secrets(values=frozenset({"9000"})))
    assert (shown.url, shown.body) == (
        "https://shop.example.com/[redacted]/pay?n=9000",
        b"amount=9000",
    )


def test_named_headers_and_parameters_are_redacted():
    shown = show(request("/?P%49N=12&spin=3", "", ("X-Shop", "abc")), SECRETS)
    assert shown.url.endswith("/?P%49N=[redacted]&spin=3")
    assert shown.headers == (("X-Shop", "[redacted]"),)


@pytest.mark.parametrize(
    ("content_type", "body"),
    [
        ("application/json", '{"pin": "@", "to": "member"}'),
        ("application/json", '{"data": {"a": "@", "b": ["@", {"c": "@"}]}, "kind": "Secret"}'),
        ("application/json", '{"data": null, "kind": "Secret", "pin": "", "n": "1"}'),
        ("application/json", json.dumps({"applied": '{"data":{"a":"@"},"kind":"Secret"}'})),
        ("application/x-www-form-urlencoded", "pin=@&data%5Ba%5D=@&user[pin]=@;amount=9"),
        ("application/xml", "<a><Pin>@</Pin><to>member</to></a>"),
        (
            "multipart/form-data",
            '--b\r\nContent-Disposition: form-data; name="pin"\r\n\r\n@\r\n--b--',
        ),
    ],
)
def test_named_fields_are_redacted_and_nothing_else(content_type, body):
    shown = show(
        request("/", body.replace("@", "c2VjcmV0"), ("Content-Type", content_type)), SECRETS
    )
    assert shown.body.decode() == body.replace("@", "[redacted]")


def test_a_summary_loses_its_credentials_and_keeps_its_words():
    asked = request("/", "", ("Authorization", f"Bearer {NOISE}"))
    text = f"Send 5 € by 81:open/sésame, {NOISE}, {GITHUB} and {CARD}"
    assert (
        redact_text(text, asked, SECRETS)
        == "Send 5 € by [redacted], [redacted], [redacted] and ************1486"
    )


@pytest.mark.parametrize(
    ("body", "expected"),
    [
        (
            f"card%5Bnumber%5D={CARD}&card%5Bcvc%5D=123",
            "card%5Bnumber%5D=************1486&card%5Bcvc%5D=[redacted]",
        ),
        (
            f'{{"card_number": {CARD}, "security_code": 123}}',
            '{"card_number": "************1486", "security_code": "[redacted]"}',
        ),
        ("Use 4242 4242 4242 4242, CVV: 123", "Use ************4242, CVV: [redacted]"),
        (f'{{"order_id": "{CARD}"}}', f'{{"order_id": "{CARD}"}}'),
    ],
)
def test_a_card_shows_its_last_four_digits_and_no_code(body, expected):
    assert show(request("/", body)).body.decode() == expected


def test_a_card_in_the_query_is_masked():
    assert (
        redact_target(request("/?q=pay%204539%205787%206362%201486"))
        == "/?q=pay%20************1486"
    )


def test_aws_chunked_framing_is_undone():
    body = "3\r\nabc\r\n2\r\nde\r\n0\r\n\r\n"
    assert show(request("/", body, ("Content-Encoding", "aws-chunked"))).body == b"abcde"


def test_secret_values_stay_out_of_a_repr():
    assert "open" not in repr(SECRETS)
