from email.message import EmailMessage

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from holdshort.request.formats.encoding import Unreadable
from holdshort.request.formats.mime import Attachment, parse_mail

MIXED = b"Content-Type: multipart/mixed; boundary=b\n\n"


def test_encoded_words_text_and_attachments_are_decoded():
    message = EmailMessage()
    message["To"], message["Subject"] = '"Büro, Süd" <office@example.com>', "Re: Grüße 你好"
    message.set_content("Café", charset="latin-1")
    message.add_alternative("<p>Café</p>", subtype="html")
    message.add_attachment(b"12345", maintype="application", subtype="pdf", filename="é.pdf")

    mail = parse_mail(message.as_bytes())

    assert (mail.to, mail.subject, mail.text) == (
        ("office@example.com",),
        "Re: Grüße 你好",
        "Café\n",
    )
    assert (mail.attachments, mail.doubt) == ((Attachment("é.pdf", "application/pdf", 5),), None)


def test_raw_utf_8_is_read():
    mail = parse_mail("To: büro@example.com\nSubject: 你好\n\nGrüße".encode())

    assert (mail.to, mail.subject, mail.text) == (("büro@example.com",), "你好", "Grüße")


def test_repeated_and_resent_headers_all_count():
    mail = parse_mail(b"To: a@example.com\nTO: b@example.com\nResent-Bcc: c@example.com\n\n")

    assert mail.recipients == ("a@example.com", "b@example.com", "c@example.com")


@pytest.mark.parametrize(
    "head", [b"Subject: a\nSubject: b", b"To: a@example.com\nBcc : b@example.com"]
)
def test_headers_that_a_server_may_read_otherwise_are_in_doubt(head):
    assert parse_mail(head + b"\n\nHello").doubt


@pytest.mark.parametrize(
    ("limit", "unit", "times"),
    [
        ("nested", b"Content-Type: message/rfc822\n\n", 20),
        ("parts", b"--b\n\nx\n", 300),
        ("lines", b"\r", 700_000),
        ("is over", b"xxxxxxxx", 6 << 20),
    ],
)
def test_a_mail_past_a_limit_is_unreadable(limit, unit, times):
    with pytest.raises(Unreadable, match=limit):
        parse_mail((MIXED if limit == "parts" else b"") + unit * times)


@pytest.mark.parametrize(
    "head", [b"Content-Type: a/b" + b";" * 3000, b"To: " + b"(" * 40_000, b"A: b\n" * 600]
)
def test_outsize_headers_are_unreadable(head):
    with pytest.raises(Unreadable, match="header"):
        parse_mail(head)


PIECES = [
    *(MIXED, b"--b\n", b"Subject: ", b"Cc: ", b"Content-Type: text/plain; charset=", b"=?", b"?="),
    *(b"Content-Disposition: a; filename*=", b"Content-Transfer-Encoding: base64\n", b"hex"),
    *(b"utf-8?b?", b"utf-16", b"''", b"\n", b"\xff", b"\0", b"(", b'"', b"<", b"@", b"\\u"),
]


@settings(max_examples=300)
@given(st.lists(st.sampled_from(PIECES), max_size=14))
def test_noise_never_hides_a_recipient(pieces):
    try:
        mail = parse_mail(b"To: buyer@example.com\n" + b"".join(pieces))
    except Unreadable:
        return

    assert "buyer@example.com" in mail.to
