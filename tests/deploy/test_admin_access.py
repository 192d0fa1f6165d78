"""TLS and a first token for the admin API, both from files."""

import socket
import ssl

import pytest

from holdshort.net.ca import Authority
from tests.support.product import Admin, cli
from tests.support.waiting import eventually

FIRST, SECOND = "a1" * 16, "b2" * 16


def signed_by(product, authority, name):
    context = ssl.create_default_context(cadata=authority.certificate_pem.decode())
    context.check_hostname = False
    port = int(product.admin_url.rpartition(":")[2])
    with socket.create_connection(("127.0.0.1", port)) as plain:
        try:
            context.wrap_socket(plain, server_hostname=name).close()
        except ssl.SSLCertVerificationError:
            return False
    return True


def test_a_renewed_certificate_is_served_and_half_a_renewal_is_not(launch, tmp_path):
    old, new = Authority.generate("Old"), Authority.generate("New")
    certificate, key = tmp_path / "tls.crt", tmp_path / "tls.key"
    for file in (certificate, key):
        file.write_bytes(old.issue_pem("localhost"))
    product = launch("--admin-cert", certificate, "--admin-key", key)
    assert product.admin_url.startswith("https://")

    certificate.write_bytes(new.issue_pem("localhost"))
    eventually(lambda: "certificate_rejected" in product.stdout(), "the mismatch to be logged")
    assert signed_by(product, old, "localhost")

    key.write_bytes(new.issue_pem("localhost"))
    eventually(lambda: signed_by(product, new, "localhost"), "the renewed certificate")
    assert signed_by(product, new, None)
    assert not signed_by(product, old, None)


def test_the_files_secret_is_an_admin_token_until_a_start_with_another(
    launch, tmp_path, store_kind
):
    file = tmp_path / "token"
    file.write_text(FIRST + "\n")
    product = launch("--admin-token-file", file)

    def accepted():
        return [
            each for each in (FIRST, SECOND) if Admin(product, each).get("/v1/audit").is_success
        ]

    def restart(secret):
        product.crash()
        file.write_text(secret)
        product.start()
        return accepted()

    assert accepted() == [FIRST]
    personal = product.person("auditor")
    assert restart(FIRST) == [FIRST]
    assert restart(SECOND) == [SECOND]
    assert restart(FIRST) == [SECOND]
    eventually(lambda: "admin_token_revoked" in product.stdout(), "a warning")

    events = personal.get("/v1/audit").json()["events"]
    assert [
        (e["type"], e["actor"], e["role"]) for e in events if e.get("person") == "file:admin"
    ] == [
        ("token.created", "holdshort", "admin"),
        ("token.revoked", "holdshort", "admin"),
        ("token.created", "holdshort", "admin"),
    ]
    written = [path.read_bytes() for path in product.data_dir.parent.rglob("*") if path.is_file()]
    assert not any(FIRST.encode() in content for content in written)

    with pytest.raises(AssertionError, match="holds the token of auditor"):
        restart(personal.token)


@pytest.mark.parametrize(
    ("flags", "content", "complaint"),
    [
        (["--admin-token-file"], FIRST[:-1], "32 to 1024 ASCII characters"),
        (["--admin-token-file"], f"{FIRST}\n{SECOND}", "must hold one secret"),
        (["--admin-token-file"], None, "Cannot read"),
        (["--admin-cert"], FIRST, "both or neither"),
        (["--admin-cert", "--admin-key"], FIRST, "needs a PEM certificate"),
        (["--admin-cert", "--admin-key"], None, "Cannot read"),
    ],
)
def test_a_bad_file_stops_the_start_and_is_not_quoted(tmp_path, flags, content, complaint):
    file = tmp_path / "file"
    if content:
        file.write_text(content)
    done = cli(
        *("run", "--listen=127.0.0.1:0", "--admin=127.0.0.1:0", f"--data-dir={tmp_path}/data"),
        *(f"{flag}={file}" for flag in flags),
    )
    assert done.returncode != 0
    assert complaint in done.stderr
    assert FIRST[:16] not in done.stderr + done.stdout
