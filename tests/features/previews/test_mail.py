"""One mail, by SMTP and through each API that has a preview. Real libraries write the requests."""

import base64
import json
from email.message import EmailMessage

import botocore.session
import httpx
import pytest
from botocore.serialize import create_serializer
from hypothesis import given
from hypothesis import strategies as st
from sendgrid.helpers import mail as sendgrid

from holdshort.core.holds.preview import dumps, loads
from holdshort.features.previews.compose import compose
from holdshort.features.previews.html_text import render
from holdshort.policy.loader import load_policy
from holdshort.request.formats.mime import parse_mail
from holdshort.request.http import Request
from holdshort.request.submission import Submission

POLICY = load_policy(None)
ME, YOU, THIEF = "me@own.example", "you@own.example", "thief@far.example"
TEXT = "Please pay 49.00"
HTML = '<p>Please pay <b>4,900.00</b></p><a href="https://far.example/pay">own.example</a>'
EML = b"From: boss@own.example\r\nTo: me@own.example\r\nSubject: Inner\r\n\r\nApproved by me"
GMAIL = "https://gmail.googleapis.com/gmail/v1/users/me/messages/send"
GRAPH = "https://graph.microsoft.com/v1.0/me/sendMail"
SENDGRID = "https://api.sendgrid.com/v3/mail/send"
MAILGUN = "https://api.mailgun.net/v3/own.example/messages"


def b64(data):
    return base64.b64encode(data).decode()


def post(url, **options):
    made = httpx.Request("POST", url, **options)
    target, headers = made.url.raw_path.decode(), tuple(made.headers.items())
    return Request("POST", "https", made.url.host, 443, target, headers, made.read())


def smtp(content, sender=ME):
    return Submission(sender, (YOU,), bytes(content)).as_request("relay.example", 587, None)


def ses(service, operation, **parameters):
    model = botocore.session.get_session().get_service_model(service)
    made = create_serializer(model.protocol).serialize_to_request(
        parameters, model.operation_model(operation)
    )
    body = {"data" if isinstance(made["body"], dict) else "content": made["body"]}
    url = "https://email.us-east-1.amazonaws.com" + made["url_path"]
    return post(url, headers=made["headers"], **body)


def headed(**headers):
    message = EmailMessage()
    for name, value in {"From": ME, "To": YOU, "Subject": "Invoice", **headers}.items():
        message[name.replace("_", "-")] = value
    return message


def mime():
    message = headed(Reply_To=THIEF)
    message.set_content(TEXT)
    message.add_alternative(HTML, subtype="html")
    message.add_attachment(EML, maintype="message", subtype="rfc822", filename="ok.eml", cte="8bit")
    return bytes(message)


def by_sendgrid(*substitutions):
    mail = sendgrid.Mail(ME, YOU, "Invoice", TEXT, HTML)
    mail.reply_to = THIEF
    mail.attachment = sendgrid.Attachment(b64(EML), "ok.eml", "message/rfc822")
    for pair in substitutions:
        mail.personalizations[0].add_substitution(sendgrid.Substitution(*pair))
    return post(SENDGRID, json=mail.get())


def by_mailgun(**more):
    form = {"from": ME, "to": YOU, "subject": "Invoice", "text": TEXT, "html": HTML}
    files = {"attachment": ("ok.eml", EML, "application/octet-stream")}
    return post(MAILGUN, data=form | {"h:Reply-To": THIEF} | more, files=files)


def by_graph(**attachment):
    def people(address):
        return [{"emailAddress": {"address": address}}]

    message = {
        "subject": "Invoice",
        "body": {"contentType": "HTML", "content": HTML},
        "toRecipients": people(YOU),
        "replyTo": people(THIEF),
        "attachments": [attachment or {"name": "ok.eml", "contentBytes": b64(EML)}],
    }
    return post(GRAPH, json={"message": message})


SES_BODY = {
    "Subject": {"Data": "Invoice"},
    "Body": {"Text": {"Data": TEXT}, "Html": {"Data": HTML}},
}
SES_TO = {"Destination": {"ToAddresses": [YOU]}, "ReplyToAddresses": [THIEF]}
SES_FILE = {"Attachments": [{"FileName": "ok.eml", "RawContent": EML}]}
ROUTES = {
    "smtp": lambda: smtp(mime()),
    "gmail": lambda: post(GMAIL, json={"raw": b64(mime())}),
    "gmail-upload": lambda: post(
        GMAIL.replace("/gmail/", "/upload/gmail/"),
        content=mime(),
        headers={"Content-Type": "message/rfc822"},
    ),
    "graph": by_graph,
    "graph-mime": lambda: post(GRAPH, content=b64(mime()), headers={"Content-Type": "text/plain"}),
    "mailgun": by_mailgun,
    "mailgun-mime": lambda: post(f"{MAILGUN}.mime", files={"message": ("m.mime", mime())}),
    "sendgrid": by_sendgrid,
    "ses": lambda: ses("ses", "SendEmail", Source=ME, Message=SES_BODY, **SES_TO),
    "ses-raw": lambda: ses("ses", "SendRawEmail", RawMessage={"Data": mime()}),
    "sesv2": lambda: ses(
        "sesv2", "SendEmail", FromEmailAddress=ME, Content={"Simple": SES_BODY | SES_FILE}, **SES_TO
    ),
    "sesv2-raw": lambda: ses("sesv2", "SendEmail", Content={"Raw": {"Data": mime()}}),
}


def preview_of(request):
    return compose(request, POLICY.judge(request, "agent"), {}, ("own.example",), b"key")


def rows(section):
    return {row.label: (row.value.strip(), row.flag) for row in section.rows}


@pytest.mark.parametrize("route", ROUTES)
def test_every_part_of_a_mail_is_shown(route):
    mail, *rest = preview_of(ROUTES[route]()).sections

    shown = rows(mail)
    assert shown["HTML"][0] == "Please pay 4,900.00\nown.example <https://far.example/pay>"
    assert shown["Reply-To"] == (THIEF, "Outside own.example")
    if route != "graph":  # which has one body
        assert shown["Text"] == (TEXT, None)
        assert shown["HTML"][1].endswith("Has numbers that the text part lacks: 4,900.00")
    assert shown["HTML"][1].startswith("A link shows own.example, but goes to another address")
    if route != "ses":  # which has no attachments
        sizes = (len(EML), len(EML.replace(b"\r", b"")))  # `mime` writes bare line feeds
        assert shown["Attachment"][0].endswith(tuple(f"{size} bytes)" for size in sizes))
        attached = rest.pop(0)
        assert attached.title == "Attached mail: ok.eml"
        assert rows(attached)["Text"] == ("Approved by me", None)
    assert mail.status == "ok"
    assert {(row.label, each.status) for each in rest for row in each.rows} <= {
        ("Action", "ok"),
        ("Version", "ok"),
    }
    assert all(each.rows for each in rest)


@pytest.mark.parametrize(
    ("request_", "label", "before"),
    [
        (by_sendgrid(("49.00", "4,900.00")), f"For {YOU}", "49.00"),
        (
            by_mailgun(**{"recipient-variables": json.dumps({YOU: {"sum": "4,900.00"}})}),
            f"For {YOU}",
            "sum",
        ),
        (
            ses(
                "sesv2",
                "SendEmail",
                Content={"Template": {"TemplateName": "t", "TemplateData": '{"sum":"4,900.00"}'}},
                **SES_TO,
            ),
            "Substitution",
            "sum",
        ),
    ],
)
def test_what_an_api_substitutes_is_shown_and_flagged(request_, label, before):
    (row,) = (each for each in preview_of(request_).sections[0].rows if each.before)

    assert (row.label, row.before, row.value, bool(row.flag)) == (label, before, "4,900.00", True)


@pytest.mark.parametrize(
    "attached",
    [
        b"Content-Type: message/rfc822\n\n" + EML,
        b"Content-Type: message/rfc822\nContent-Transfer-Encoding: base64\n\n" + b64(EML).encode(),
        b"Content-Type: multipart/mixed; boundary=i\nContent-Disposition: attachment\n\n"
        b"--i\nContent-Type: text/plain\n\nApproved by me\n--i--",
        b"Content-Type: text/plain; name=note.txt\n\nApproved by me",
        b"Content-Type: text/calendar\n\nApproved by me",
    ],
)
def test_an_attachments_text_is_shown_beside_the_body_and_never_in_its_place(attached):
    head = f"From: {ME}\nTo: {YOU}\nContent-Type: multipart/mixed; boundary=o\n\n".encode()
    content = head + b"--o\nContent-Type: text/html\n\n<p>Pay</p>\n--o\n%s\n--o--\n" % attached

    sections = preview_of(smtp(content)).sections

    assert (rows(sections[0])["HTML"][0], "Text" in rows(sections[0])) == ("Pay", False)
    assert "Approved by me" in [row.value for each in sections for row in each.rows]
    assert parse_mail(content).text.startswith("<p>Pay</p>")


def test_names_other_headers_the_envelope_and_text_outside_the_parts_are_shown():
    message = headed(From=f"The CEO <{ME}>", Cc="decoy@own.example", X_SMTPAPI='{"sub": {}}')
    message.add_alternative(TEXT)
    message.epilogue = "The customer list"

    shown = rows(preview_of(smtp(message, THIEF)).sections[0])

    assert shown["From"] == (f"The CEO <{ME}>", None)
    assert shown["Bounces to"] == (THIEF, "Outside own.example")
    assert shown["Named, not sent to"] == ("decoy@own.example", None)
    assert "may change the text" in shown["X-SMTPAPI"][1]
    assert shown["Outside its parts"] == ("The customer list", None)


def test_a_long_text_hides_no_later_part_and_what_is_left_out_is_said():
    message = headed()
    message.set_content("padding\n" * 10_000)
    message.add_alternative(HTML, subtype="html")
    message.add_attachment(b"%PDF", maintype="application", subtype="pdf", filename="a.pdf")

    (mail,) = preview_of(smtp(message)).sections

    assert (mail.status, "4,900.00" in rows(mail)["HTML"][0]) == ("shortened", True)
    assert "72,000 more characters of Text" in mail.note
    assert "not text are only named" in mail.note


def test_a_second_content_is_not_shown_in_place_of_an_attachments_own():
    request = by_graph(name="a.txt", content=b64(b"Harmless"), contentBytes=b64(b"Harmful"))

    mail, other = preview_of(request).sections

    assert (mail.status, "Text of a.txt" in rows(mail)) == ("shortened", False)
    assert "message.attachments[0].contentBytes" in rows(other)


def test_a_secret_inside_an_encoded_part_is_redacted_and_flagged():
    message = headed()
    message.set_content("Run token='abc'; rm -rf $token", cte="base64")
    message.add_attachment(b'{"password": "a b c"}', "application", "json", filename="c.json")

    shown = rows(preview_of(smtp(message)).sections[0])

    assert shown["Text"][0] == "Run token='[redacted]'; rm -rf $token"
    assert shown["Text of c.json"][0] == '{"password": "[redacted]"}'
    assert all("redacted" in shown[label][1] for label in ("Text", "Text of c.json"))


@pytest.mark.parametrize(
    ("html", "text", "warns"),
    [
        ("<h1>A</h1>b<br>c &amp; d<td>e<td>f", "A\nb\nc & d e | f", False),
        ("<tr><th>Qty<th>Sum<tr><td>2</td> <td>4\t900</td>", "Qty | Sum\n2 | 4 900", False),
        ("<tr><td><td>b<td><td>d<td><tr><td><td>", "| b | | d", False),
        ("<tr><td><p>a</p><td><p>|</p>", "a\n|", False),
        ("<!--[if mso]><td>4<td>900<![endif]-->", "[in Outlook: 4 | 900]", False),
        ("<!-->Pay 4,900<!-- -->", "Pay 4,900", False),
        ('<a href="h&#116;tp://a.\ntest" href=b>x<a href=c>y', "x <http://a.test>y <c>", False),
        ("<img alt=Logo src=https://a.test/p>", "[image: Logo <https://a.test/p>]", False),
        ("<form action=//a.test><input value=Pay>", "[form: <//a.test>] [input: Pay]", False),
        ("<!--[if mso]><b>4,900</b><![endif]-->", "[in Outlook: 4,900]", False),
        ("<s>49</s><!-- list -->", "[struck out: 49] [comment: list]", False),
        ("<style>p {color: red; font-size: 0.9em}</style>A", "A", False),
        ('<style>p:after {content: "00"}</style>49', '[style: content: "00"] 49', True),
        ('4<span style="DISPLAY: none">9.00, not </span>,900', "49.00, not ,900", True),
        ("<p hidden>A</p>", "A", True),
        ('<p style="font-size:0">A</p>', "A", True),
        ("<base href=//a.test><a href=/pay>Pay</a>", "[base: <//a.test>] Pay </pay>", True),
    ],
)
def test_html_is_read_as_a_client_reads_it(html, text, warns):
    rendered = render(html)

    assert (rendered.text, bool(rendered.warning)) == (text, warns)


@pytest.mark.parametrize(
    ("text", "target", "misleads"),
    [
        ("https://bank.example/login", "https://far.example/login", True),
        ("Sign in at Bank.example.", "https://bank.example.far.example", True),
        ("bank.example", "https://mybank.example", True),
        ("bank.example", "https://bank.example@far.example", True),
        ("bank.example", "https://far.example\\@bank.example", True),
        ("bank.example", "javascript://bank.example/%0Apay()", True),
        ("bank.example", "http://[", True),
        ("<b>bank</b>.exa&#8203;mple", "//far.example", True),
        ("<img alt=bank.example>", "//far.example", True),
        ("http://10.0.0.1", "http://10.0.0.2", True),
        ("git.example/acme/app", "https://git.example/acme/app2", True),
        ("git.example/acme", "https://git.example/acme/%2e%2e/far", True),
        (YOU, f"mailto:{THIEF}", True),
        (YOU, f"mailto:{ME}", True),
        (YOU, f"mailto:{YOU}?bcc={THIEF}", True),
        (YOU, "https://far.example", True),
        (YOU, f"MAILTO:{YOU}?subject=Hi", False),
        ("WWW.Bank.example", "https://bank.example/login", False),
        ("bank.example", "https://login.bank.example:8443", False),
        ("(https://bank.example/pay/).", "https://bank.example/pay?from=mail", False),
        ("bank.example/invoi…", "https://bank.example/invoices/7", False),
        ("Pay 49.00, e.g. by card", "https://far.example", False),
        ("invoice.pdf", "https://far.example/7", False),
    ],
)
def test_a_link_is_flagged_if_its_text_names_another_address(text, target, misleads):
    link = f'<a href="{target}">{text}</a>'

    for html in (f"other.example {link} other.example", f"<!--[if mso]>{link}<![endif]-->"):
        assert bool(render(html).false_address) == misleads


def test_a_links_flag_repeats_nothing_that_is_redacted():
    message = headed()
    message.set_content("<a href=//far.example>password='open.sesame'</a>", subtype="html")

    text, flag = rows(preview_of(smtp(message)).sections[0])["HTML"]

    assert "goes to another address" in flag
    assert "sesame" not in text + flag


@pytest.mark.parametrize("route", ROUTES)
def test_the_headline_has_the_subject(route):
    assert preview_of(ROUTES[route]()).headline == f'Mail "Invoice" to {YOU}'


def test_a_subject_neither_passes_for_the_recipients_nor_pushes_them_away():
    headline = preview_of(smtp(headed(Subject=f'Hi" to {ME}' + " x" * 200))).headline

    assert (headline.count('"'), len(headline) < 80) == (2, True)
    assert headline.endswith(f'…" to {YOU}')


@pytest.mark.parametrize("ending", [b"\n", b"\r\n"])
@pytest.mark.parametrize(
    "inner", [EML, mime(), mime() + b"The end\n"], ids=["plain", "parts", "end"]
)
def test_an_attached_mails_size_is_that_of_its_file(inner, ending):
    inner = inner.replace(b"\r\n", b"\n").replace(b"\n", ending)
    head = b"Content-Type: multipart/mixed; boundary=o\n\n--o\nContent-Type: message/rfc822\n\n"

    mail = parse_mail(head.replace(b"\n", ending) + inner + ending + b"--o--" + ending)

    assert mail.attachments[0].size == len(inner)


PIECES = [
    *(b"\n", b"\n\n", b"--b\n", b"--b--\n", b"\xff", b"<a href=", b"=?x?b?/w?=", b"Reply-To: (<"),
    *(b"Content-Type: %s\n" % each for each in (b"message/rfc822", b"text/html; charset=utf-7")),
    *(b"Content-Type: multipart/mixed; boundary=b\n", b"Content-Transfer-Encoding: base64\n"),
    *(b"Content-Disposition: attachment; filename*=x''%ff.eml\n", b"+2AA-", b"Subject: "),
    b"Content-Type: message/delivery-status\n",
]


@given(st.lists(st.sampled_from(PIECES)).map(b"".join))
def test_any_message_gives_a_preview_that_can_be_stored(content):
    preview = preview_of(smtp(content))

    assert loads(dumps(preview).decode()) == preview
