"""Real smtplib through the SMTP listener, judged by what a mail server received."""

import base64
import smtplib
from contextlib import ExitStack, closing, contextmanager
from email.message import EmailMessage
from email.utils import formatdate, make_msgid
from select import select

import pytest

from tests.support import stores
from tests.support.mail import RELAY, MailServer
from tests.support.origin import Origin, Pause
from tests.support.product import Product, cli
from tests.support.waiting import PATIENCE, eventually

SENDER = "agent@example.com"
SECRET = "the-relay-password"
POLICY = f"""
credentials:
  - {{name: relay, placeholder: mail-placeholder, file: secret, hosts: {RELAY}, smtp_user: team}}
rules:
  - name: own-people
    match: {{host: {RELAY}, operation: smtp.send}}
    when: args.recipients.all(each, each.endsWith("@team.example.com"))
    tier: 0
    effect: read
  - name: no-press
    match: {{operation: smtp.send}}
    when: args.recipients.exists(each, each.startsWith("press@"))
    deny: People write to the press.
  - name: overnight
    match: {{operation: smtp.send}}
    when: args.subject.startsWith("Later")
    deliver: later
"""


@contextmanager
def mail_room(folder, *flags, tls="starttls", wait="60s"):
    (folder / "secret").write_text(SECRET)
    flags += ("--smtp", "127.0.0.1:0", "--smtp-relay", f"{RELAY}:587", "--smtp-relay-tls", tls)
    with Origin() as origin, MailServer(origin.authority, tls) as server:
        routes = [f"{RELAY}:587:{server.address}", f"::{origin.address}"]
        with Product(
            folder, origin, *flags, policy=POLICY, wait=wait, connect_to=routes
        ) as product:
            product.server = server
            yield product


@pytest.fixture(scope="module")
def shared_product(tmp_path_factory):
    with mail_room(tmp_path_factory.mktemp("smtp"), "--max-body", "1MiB") as product:
        yield product


@pytest.fixture
def server(product):
    yield product.server
    product.server.reset()


@pytest.fixture
def start(tmp_path):
    with ExitStack() as stack:
        yield lambda *flags, **options: stack.enter_context(mail_room(tmp_path, *flags, **options))


@contextmanager
def connect(product, login=None, *, starttls=True):
    host, port = product.smtp_address.split(":")
    with closing(smtplib.SMTP(host, int(port), "agent.example.com", PATIENCE)) as client:
        if starttls:
            client.starttls(context=product.trust())
        client.ehlo()
        if login:
            client.login(*login)
        yield client


def letter(subject, to="customer@example.com", **headers):
    """Each call has its own Date, Message-ID and boundary."""
    message = EmailMessage()
    message["From"], message["To"], message["Subject"] = SENDER, to, subject
    message["Date"], message["Message-ID"] = formatdate(), make_msgid(domain="example.com")
    for name, value in headers.items():
        message[name] = value
    message.set_content("Your order has shipped.\n.\n..and a line of dots\n")
    message.add_attachment(b"\x00invoice", "application", "pdf", filename="invoice.pdf")
    return message


def send(product, message, login=None, **options):
    """The reply to the mail's text: 250, or the refusal that smtplib raised."""
    with connect(product, login, **options) as client:
        try:
            assert client.send_message(message) == {}
        except smtplib.SMTPDataError as error:
            return error.smtp_code, error.smtp_error.decode()
        return 250, ""


def test_mail_waits_for_approval_and_then_reaches_every_recipient_once(
    product, admin, server, background, unique
):
    message = letter(unique, Cc="copy@example.com", Bcc="hidden@example.org")
    call = background(send, product, message)
    hold = admin.wait_for_hold("smtp://")
    everyone = ["copy@example.com", "customer@example.com", "hidden@example.org"]
    assert [v for name, v in hold["request"]["headers"] if name == "Envelope-To"] == everyone
    assert (hold["tier"], hold["effect"]) == (1, "send")
    assert hold["summary"] == f'Mail "{unique}" to copy@example.com and 2 more (1 in no header)'
    assert "It also goes to hidden@example.org, whom no header names." in hold["notes"]
    rows = {row["label"]: row for row in hold["preview"]["sections"][0]["rows"]}
    assert (rows["Bcc"]["flag"], rows["Cc"]["flag"]) == ("Outside example.com", None)
    assert rows["Attachment"]["value"].startswith("invoice.pdf (application/pdf")
    assert server.connections == 0

    admin.approve(hold)

    assert call.result(PATIENCE)[0] == 250
    (mail,) = server.mails
    assert (mail.sender, mail.recipients, mail.encrypted) == (SENDER, everyone, True)
    assert mail.content == admin.get(f"/v1/holds/{hold['id']}/body").content
    assert b"\r\n.\r\n..and a line of dots\r\n" in mail.content
    admin.wait_for(hold, state="sent")


def test_a_secret_in_an_attachment_is_sent_and_not_kept(product, admin, server, background, unique):
    message, secret = letter(unique), b"hunter2&swordfish3"
    message.add_attachment(
        b"A=1\nDB_PASS=" + secret, "application", "octet-stream", filename=".env"
    )
    call = background(send, product, message)
    hold = admin.wait_for_hold("smtp://")

    admin.approve(hold)

    assert call.result(PATIENCE)[0] == 250
    assert base64.b64encode(secret) in server.mails[0].content
    kept = stores.contents(product.data_dir) + admin.get(f"/v1/holds/{hold['id']}/body").content
    assert (base64.b64encode(secret) in kept, b"swordfish" in kept) == (False, False)
    assert "redacted" in [section["kind"] for section in hold["preview"]["sections"]]


def test_rejection_is_a_550_with_the_reason_and_is_not_asked_again(
    product, admin, server, background, unique
):
    call = background(send, product, letter(unique))
    admin.reject(admin.wait_for_hold("smtp://"), "Wrong customer.\n250 OK")
    for code, text in (call.result(PATIENCE), send(product, letter(unique))):
        assert code == 550
        assert "Wrong customer." in text
    assert server.connections == 0


def test_kill_answers_the_waiting_client_and_stops_mail_that_a_rule_passes(
    product, admin, server, background, unique
):
    call = background(send, product, letter(unique))
    hold = admin.wait_for_hold("smtp://")
    admin.kill(reason="Looping.")
    for code, text in (call.result(PATIENCE), send(product, letter(unique, "a@team.example.com"))):
        assert code == 550
        assert text.startswith("5.7.1 [killed]")
    assert admin.approve(hold).status_code == 409
    assert server.connections == 0


def test_kill_stops_an_approved_mail_whose_envelope_is_with_the_relay(
    product, admin, server, background, unique
):
    server.before_recipient = pause = Pause()
    call = background(send, product, letter(unique))
    admin.approve(hold := admin.wait_for_hold("smtp://"))
    eventually(lambda: server.addressed, "the envelope")
    admin.kill(host=RELAY)
    assert "[killed]" in call.result(PATIENCE)[1]
    pause.release()
    admin.wait_for(hold, state="revoked")
    assert server.mails == []


def test_retry_of_a_client_that_timed_out_gets_the_answer_and_no_second_send(
    product, admin, server, unique
):
    server.before_answer = pause = Pause()
    with connect(product) as client:
        client.mail(SENDER)
        client.rcpt("customer@example.com")
        client.docmd("DATA")
        client.send(f"Subject: {unique}\r\n\r\nHello\r\n.\r\n")
        admin.approve(hold := admin.wait_for_hold("smtp://"))
        eventually(lambda: server.mails, "the mail")
    admin.wait_for(hold, waiting=False)
    pause.release()
    with connect(product) as client:
        assert client.sendmail(SENDER, "customer@example.com", f"Subject: {unique}\n\nHello") == {}
    assert len(server.mails) == 1


def test_relay_that_hangs_up_leaves_the_hold_unknown_and_invites_no_retry(
    product, admin, server, background, unique
):
    server.answer = None
    call = background(send, product, letter(unique))
    admin.approve(hold := admin.wait_for_hold("smtp://"))
    code, text = call.result(PATIENCE)
    assert (code, "[unknown]" in text) == (554, True)
    admin.wait_for(hold, state="unknown")


def test_one_refused_recipient_sends_to_nobody_and_keeps_the_approval(
    product, admin, server, background, unique
):
    server.unknown_recipients = {"gone@example.com"}
    call = background(send, product, letter(unique, Cc="gone@example.com"))
    admin.approve(hold := admin.wait_for_hold("smtp://"))
    code, text = call.result(PATIENCE)
    assert (code, "gone@example.com" in text, server.mails) == (550, True, [])
    admin.wait_for(hold, state="approved")
    server.unknown_recipients = set()
    assert send(product, letter(unique, Cc="gone@example.com"))[0] == 250
    assert len(server.mails) == 1


def test_rules_judge_the_envelope_and_not_the_headers(product, server, unique):
    code, text = send(product, letter(unique, "a@team.example.com", Bcc="press@example.org"))
    assert (code, "People write to the press." in text, server.connections) == (550, True, 0)
    assert send(product, letter(unique, "a@team.example.com"), starttls=False)[0] == 250
    assert server.mails[0].recipients == ["a@team.example.com"]


@pytest.mark.parametrize(
    ("given", "relayed"),
    [
        (None, ("team", SECRET)),
        (("apikey", "mail-placeholder"), ("apikey", SECRET)),
        (("someone", "its-own-password"), ("someone", "its-own-password")),
    ],
)
def test_relay_login_is_the_injected_secret_or_the_clients_own(product, server, given, relayed):
    assert send(product, letter("Hello", "a@team.example.com"), given)[0] == 250
    assert server.mails[0].login == relayed
    kept = stores.contents(product.data_dir)
    assert relayed[1].encode() not in kept + product.stdout().encode()


def test_secret_that_the_relay_echoes_is_masked(product, server):
    server.answer = f"554 refused for {SECRET}"
    code, text = send(product, letter("Hello", "a@team.example.com"))
    assert (code, text.endswith("refused for " + "*" * len(SECRET))) == (550, True)


def test_relay_without_starttls_gets_nothing(product, server):
    server.offers_starttls = False
    code, text = send(product, letter("Hello", "a@team.example.com"))
    assert (code, "STARTTLS" in text, server.addressed) == (451, True, [])


def test_bare_line_ends_cannot_end_the_mail_at_the_relay(product, server):
    with connect(product) as client:
        client.mail(SENDER)
        client.rcpt("a@team.example.com")
        client.docmd("DATA")
        client.send(b"Subject: x\r\n\r\na\n.\nb\r.\rc\r\n.\r\n")
        assert client.getreply()[0] == 250
    assert [mail.content for mail in server.mails] == [
        b"Subject: x\r\n\r\na\r\n.\r\nb\r\n.\r\nc\r\n"
    ]


def test_limits_and_routed_addresses_are_refused_with_no_hold(product, admin, server):
    large = b"Subject: x\r\n\r\n" + (b"x" * 98 + b"\r\n") * 11_000
    with connect(product) as client:
        assert client.mail(SENDER, [f"SIZE={len(large)}"])[0] == 552
        client.mail(SENDER)
        assert client.rcpt("someone%example.org@team.example.com")[0] == 553
        codes = [client.rcpt(f"r{number}@example.com")[0] for number in range(101)]
        assert codes == [250] * 100 + [452]
        assert client.data(large)[0] == 552
    assert (admin.holds(state="pending"), server.connections) == ([], 0)


def test_mail_that_cannot_be_read_gets_the_strictest_rule_that_might_match(product, server):
    with connect(product) as client, pytest.raises(smtplib.SMTPDataError, match="no-press"):
        client.sendmail(SENDER, "a@team.example.com", "X: y\n" * 501 + "\nHello")
    assert server.connections == 0


@pytest.mark.parametrize(("mails", "lines", "code"), [(1, 600_001, 552), (5, 553_500, 452)])
def test_too_many_lines_in_a_mail_or_in_memory_are_turned_away(product, server, mails, lines, code):
    with ExitStack() as stack:
        clients = [stack.enter_context(connect(product, starttls=False)) for _ in range(mails)]
        for client in clients:
            client.mail(SENDER)
            client.rcpt("a@team.example.com")
            client.docmd("DATA")
            client.send(b"\n" * lines)
        (answered, *_), _, _ = select([client.sock for client in clients], [], [], PATIENCE)

        assert answered.recv(3) == b"%d" % code


def test_pending_is_a_451_and_a_retry_joins_the_hold_across_a_crash(start):
    product = start(wait="0.1s", tls="implicit")
    replies = [send(product, letter("Later, please")) for _ in range(2)]
    (hold,) = product.admin.holds(state="pending")
    assert all(code == 451 and hold["id"] in text for code, text in replies)
    product.admin.approve(hold)
    product.crash()
    product.start()

    assert send(product, letter("Later, please", Bcc="other@example.org"))[0] == 451
    assert product.server.connections == 0
    assert send(product, letter("Later, please"))[0] == 250
    assert send(product, letter("Later, please"))[0] == 451
    assert [(mail.encrypted, mail.recipients) for mail in product.server.mails] == [
        (True, ["customer@example.com"])
    ]
    with connect(product) as client:
        assert product.stop() == 0
        assert client.getreply()[0] == 421


def test_gateway_takes_mail_only_from_a_live_token_which_goes_no_further(start):
    product = start("--gateway", wait="0.1s", tls="none")
    token = product.person("agent", "billing").token
    with connect(product) as client:
        assert client.mail(SENDER)[0] == 530
    for password in ("mail-placeholder", product.admin.token):
        with pytest.raises(smtplib.SMTPAuthenticationError), connect(product, ("x", password)):
            pass

    assert send(product, letter("Hello"), ("other", token))[0] == 451
    assert product.admin.wait_for_hold()["agent"] == "billing"
    assert send(product, letter("Hello", "a@team.example.com"), ("x", token))[0] == 250
    # Without TLS, the relay does not get the injected secret either.
    assert [(mail.login, mail.encrypted) for mail in product.server.mails] == [(None, False)]

    with connect(product, ("x", token)) as client:
        product.revoke("billing")
        with pytest.raises(smtplib.SMTPServerDisconnected, match="closed"):
            client.getreply()
    assert token not in product.stdout()


def test_smtp_needs_a_relay(tmp_path):
    result = cli("run", "--smtp", "127.0.0.1:0", "--data-dir", tmp_path)
    assert (result.returncode, "--smtp-relay" in result.stderr) == (2, True)
