"""In the samples, «these marks» enclose what must be redacted. All else must stay."""

import json
import re
from urllib.parse import quote_plus

import pytest

from holdshort.request.redaction import subjects
from holdshort.request.redaction.redact import logged_url, redact_target, redact_text, show
from holdshort.request.redaction.secrets import NO_SECRETS, Secrets
from tests.support.parsing import FORM, multipart, parsed

YAML, JSON, TEXT = "application/yaml", "application/json", "text/plain"
MANIFEST = "apiVersion: v1\nkind: Secret\nmetadata: {name: db}\n"

TEXTS = [
    "HOST=db\nDB_PASS=«p@ss/w0rd!»\nexport API_TOKEN='«a b;c»' # ours\nPORT=5432",
    'A=1\r\nSMTP_PW="«é 字»"\r\n#OLD_PASSWORD=«x1»\r\nSTRIPE_KEY=«Zq8wX3kLp0»\r\nSORT_KEY=by_date',
    "[default]\naws_access_key_id = AKIA\naws_secret_access_key = «wJal/K7+x»\n",
    "PGPASSWORD=«x1» psql -h db && mysql --password=«x2» shop",
    "Server=db;User Id=sa;Password=«x1»;Encrypt=true",
    "é: 字\ndb:\n  user: app\n  password: «hunter2» # ours\n  pass: '«a b»'\n",
    "-  password: «old1»\n+  password: «new1»\n",
    "db: {user: app, password: «hunter2», port: 1}",
    "password: |\n  «hunter2»\nuser: app",
    "env:\n- name: DB_PASSWORD\n  value: «x1»\n- value: '«x2»'\n  key: API_TOKEN",
    "- {name: A, value: b:1}\n- {name: PW, value: «x1»}",
    "[![badge](a.svg)](b)\n\n    export API_TOKEN=«x1»",
    f"a: 1\n---\n{MANIFEST}data:\n  pin: «MTIzNA==»\nstringData:\n  url: «db.internal»\n",
    f"kubectl apply -f - <<EOF\n{MANIFEST}stringData:\n  pin: «x1»\nEOF\n",
    '{"kind": "Secret", "data": {"pin": "«MTIzNA==»"}, "metadata": {"name": "\\ud83d\\ude00"}}',
    '{"Name": "/prod/db", "Value": "«x1»", "Type": "SecureString"}',
    '<add key="DbPassword" value="«a&amp;b»"/><add key="Host" value="db"/>',
    "<p value='«x1»' type='t' name='api.token'/>",
    '<p name="password"><value>«x1»</value></p><entry key="db.pass">«x2»</entry>',
    "<P><Name>PW</Name><T>t</T><Value>«x1»</Value></P><P><Name>A</Name><Value>b</Value></P>",
    "<P>\n <a:Value><![CDATA[«x1»]]></a:Value>\n <a:Key>secret</a:Key>\n</P>",
    "ALTER USER app WITH PASSWORD '«it''s»' VALID UNTIL '2030-01-01'",
    "create role app login encrypted password E'«two words; (really)»'; DROP TABLE a",
    "CREATE USER app IDENTIFIED WITH caching_sha2_password BY '«x1»'",
    "SET PASSWORD FOR 'app'@'%' = '«x1»'; SELECT PASSWORD('«x2»')",
    'CREATE USER a IDENTIFIED BY "«x1»"; ALTER USER b IDENTIFIED BY «x2»;',
    "CREATE LOGIN a WITH PASSWORD = N'«x1»'; ALTER ROLE b PASSWORD $$«x2»$$",
    "psql -c \"ALTER USER app PASSWORD '«x1»'\"",
    "INSERT INTO users (name, password) VALUES ('a', '«hunter2»')",
    "insert into u(`pwd`,`n`,`api_key`) values('«x1»',f(1,'b'),'«x2»'),\n('«x3»','c, d',NULL);",
    "INSERT INTO u (n, \"password\") VALUES ('it''s', '«two words; (really)»'); DROP TABLE a",
    "INSERT INTO u ([pw], n) VALUES (N'«x1»', 'a'), (crypt('«x2»', gen_salt('bf')), 'b')",
    "INSERT INTO u (n, pw) VALUES ('O\\'Neil', '«$2b$12$x/y»')",
    "psql -c \"INSERT INTO u (password, n) VALUES ('«x1»', 'a')\"",
    "UPDATE u SET password = '«hunter2»', api_key = '«a b»', n = 'c' WHERE id = 1",
    "UPDATE u SET `pwd`=md5('«x$1»'), u.token  =  '«x&2»'",
    "UPDATE u SET (n, password) = ('a', '«x1»')",
    "DB_PASS=«abc&def»",
    "A=1\nDB_PASS=«a&b&c!» # ours\nexport PW=«a;Zq8#|x9K<3%k>Lp0W&»\ndb.password=«a&b»\n",
    "password: «abc&def»\nenv:\n- {name: PW, value: «a&b»}",
]
HARMLESS = [
    "TOKEN=«x»&reboot\nPW=«x»&./run\nPW=«x»&$RUN\nPW=«x»;{rm,-r,a}\nPW=«x»|sh\nPW=«x»>README.md",
    "PW=«x»;deploy;Zq8\nPW=«x»&rm -rf a\nPW=«x»&&deploy",
    "INSERT INTO u (n, page_token, password) VALUES ('a', 'b', (SELECT p FROM v WHERE n = 'c'))",
    "INSERT INTO u (password) VALUES (NULL); SELECT ('a')",
    "SELECT '(password) VALUES ('; DROP TABLE a; --')",
    "SELECT 1 -- (password) VALUES ('\n; DROP TABLE a; --')",
    "bypass=1\ncompass: north\nboarding_pass: BA117\nPASS_RATE=9\nCACHE_KEY=user:12",
    'TOKEN=$(rm -rf /)\nSECRET="`reboot`"\nPASSWORD=${OTHER}\nPW=$X',
    "TOKEN=«x»;reboot\nSECRET=«x»&&reboot\nTOKEN=«x» rm -rf /",
    "token: «x»\n  rm -rf /\nkey: name: password",
    "Secret: wire it all to them\nname: password",
    "permissions:\n  id-token: write\ntoken: ${{ secrets.A }}\nautomountServiceAccountToken: true",
    "def f(\n    password: str\n):\n    token = fetch()\n    g(\n        token=token,\n    )",
    "- name: DB_PASSWORD\n  valueFrom: {secretKeyRef: {name: db, key: password}}",
    "- {name: password, value: 9000}\n- {name: Arcade token, value: much}",
    f"{MANIFEST}stringData:\n  a: |\n    rm -rf /\n",
    '{"kind": "Secret", "data": {"to": "a@evil.test"}}',
    '{"kind": "Secret", "data": {"to": "evil"}, "amount": 1}',
    "SELECT 'password '; DROP TABLE a; --'",
    "SELECT 1 -- password '\n; DROP TABLE a; --'",
    "ALTER USER a PASSWORD 'x\\'; DROP TABLE a; --'",
    "The leak was identified by Ann on Monday.",
]
CARRIERS = {
    "text": lambda text: (text, TEXT),
    "file": lambda text: (text, "application/octet-stream"),
    "json": lambda text: (json.dumps({"a": [{"content": text}], "to": "b"}), JSON),
    "json twice": lambda text: (json.dumps({"arguments": json.dumps({"file": text})}), JSON),
    "form": lambda text: (f"a=1&content={quote_plus(text)}&to=b", FORM),
    "multipart": lambda text: multipart(('name="f"; filename="a"', text)),
}


def sent(sample):
    return re.sub("[«»]", "", sample)


def shown(sample):
    return re.sub("«[^»]*»", "[redacted]", sample)


def seen(body, kind, secrets=NO_SECRETS):
    return show(parsed(body, kind).request, secrets).body.decode()


@pytest.mark.parametrize("sample", TEXTS + HARMLESS)
def test_secrets_leave_text_in_any_body_and_all_else_stays(sample):
    for name, carry in CARRIERS.items():
        expected = carry(shown(sample))[0].replace("%5Bredacted%5D", "[redacted]")
        assert (name, seen(*carry(sent(sample)))) == (name, expected)


@pytest.mark.parametrize("sample", TEXTS)
def test_secrets_leave_a_query_and_a_summary(sample):
    request = parsed(target=f"/?query={quote_plus(sent(sample))}").request
    expected = quote_plus(shown(sample)).replace("%5Bredacted%5D", "[redacted]")
    assert redact_target(request) == f"/?query={expected}"
    assert redact_text(sent(sample), parsed().request) == shown(sample)


@pytest.mark.parametrize(
    "sample",
    [
        "\ufeffé: 字\npassword: «two words»\nb: 1",
        'password: !!str &a "«x\\"y»"\nconfirm_password: *a',
        "password: >-\n  «two\n  lines»\n\nb: 1",
        "password:\n  «x1»\ntoken: {amount: 9000}\nsecret:\n",
        "{user: app, password: «x1»}",
        f"{MANIFEST}stringData:\n  a: |\n    «any $(thing)\n    at all»\n",
        "data:\n  a: |\n    - name: DB_PASS\n      value: «x1»\n  b: |\n    DB_PASS=«x2»\n",
        'data:\n  .env: "A=1\\nDB_PASS=«x1»\\n"',
        "password: «x1»\nbroken: [\ntoken: «x2»",
        "to: &a a@evil.test\npassword: *a",
        "password: &a a@evil.test\nto: *a",
        "pin: «1234»\nmore: {PIN: [«a», {b: «c»}]}\nspin: 1",
    ],
)
def test_secrets_leave_declared_yaml(sample):
    assert seen(sent(sample), YAML, Secrets(frozenset({"pin"}))) == shown(sample)


@pytest.mark.parametrize(
    "name", ["DB_PASS", "dbPass", "db.pw", "pass", "PGPASS", "SECRET_KEY_BASE"]
)
def test_short_names_for_a_password_count_in_every_format(name):
    for sample, kind in [
        (f'{{"{name}": "«x1»"}}', JSON),
        (f'{{"name": "{name}", "value": "«x1»"}}', JSON),
        (f"a=1&{name}=«x1»", FORM),
        (f"<a><{name}>«x1»</{name}></a>", "text/xml"),
    ]:
        assert seen(sent(sample), kind) == shown(sample)


@pytest.mark.parametrize(
    "target",
    [
        *("/?key=«Zq8wX3kLp0»&q=a", "/?a=1&KEY=«0b9c2f6e-51d3-4c1a-9f1e-7a2b3c4d5e6f»"),
        *("/?key=«a%2Fb%2BZq8wX3%3D»", "/?key=«8f14e45fceea167a5a36dedd4bea2543»"),
        *("/?key=logs%2F2026%2Fapp", "/?key=SHOP-1234", "/?key=user_settings", "/?key=a1b2c3.json"),
        "/?key=42&monkey=Zq8wX3kLp0",
    ],
)
def test_a_key_leaves_the_query_unless_it_reads_as_a_name(target):
    assert redact_target(parsed(target=sent(target)).request) == shown(target)


def test_a_forms_password_ends_at_the_next_field_even_if_that_has_no_value():
    assert seen("password=x&force", FORM) == "password=[redacted]&force"


def test_every_row_of_a_dump_too_long_for_a_tokenizer_loses_its_password():
    sample = "INSERT INTO u (id, n, pw) VALUES " + ", ".join(["(1, 'Ann Lee', '«hunter2»')"] * 3000)
    assert seen(sent(sample), TEXT) == shown(sample)


def test_a_body_with_too_many_texts_to_search_is_not_shown():
    body = json.dumps(["A=1\nDB_PASS=x1"] * 10_001)
    result = show(parsed(body, JSON).request)
    assert (result.body, "Too much" in result.unreadable) == (b"", True)


def test_a_url_with_too_many_texts_to_search_keeps_its_path():
    target = "/repos/acme/shop?" + "a=+token&" * 10_001
    assert redact_target(parsed(target=f"{target}token=x").request) == f"{target}token=[redacted]"


def test_a_url_of_many_credentials_is_searched_for_only_a_few(monkeypatch):
    places = []
    monkeypatch.setattr(subjects, "_calls_it_a_credential", lambda *each: places.append(each) or 1)
    request = parsed(target="/?" + "token=a&token=Zq8wX3kLp0aBcDeF&" * 200).request

    assert redact_target(request, for_approver=True) == "/?" + "token=[redacted]&" * 400
    assert len(places) <= 400


def test_a_log_line_takes_only_the_start_of_a_long_url():
    # So many that the whole of it cannot be searched.
    request = parsed(target="/shop?" + "pw=1;" * 60_000).request

    assert logged_url(request, NO_SECRETS).startswith(f"{request.origin}/shop?pw=[redacted];pw=")
    assert "pw=1" not in logged_url(request, NO_SECRETS)
