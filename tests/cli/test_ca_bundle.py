"""The roots that a user already trusts, under `exec` and `env`."""

import json
from pathlib import Path

import pytest

from holdshort.cli import ca_bundle
from holdshort.net.ca import Authority
from tests.support.origin import Answer, Origin
from tests.support.product import cli
from tests.support.requirements import requires

CA = Authority.generate("Test CA").certificate_pem
COMPANY = Authority.generate("Company CA")
ROOT = COMPANY.certificate_pem.strip()


@pytest.fixture
def home(tmp_path, monkeypatch):
    """It has the company's root, and is the working folder too."""
    (tmp_path / "company.pem").write_bytes(ROOT)
    (tmp_path / "project").mkdir()
    monkeypatch.setenv("HOME", str(tmp_path))
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path))
    for name in ("npm_config_userconfig", "npm_config_globalconfig", "npm_config_cafile"):
        monkeypatch.delenv(name, raising=False)
        monkeypatch.delenv(name.upper(), raising=False)
    monkeypatch.chdir(tmp_path / "project")
    return tmp_path


def bundles(file=None):
    return {name: Path(path).read_bytes() for name, path in ca_bundle.variables(CA, file).items()}


@pytest.mark.parametrize("name", [*ca_bundle.CA_VARIABLES, "PIP_CERT", "NPM_CONFIG_CAFILE"])
def test_the_roots_in_a_variable_are_kept(home, monkeypatch, name):
    monkeypatch.setenv(name, str(home / "company.pem"))

    first = ca_bundle.variables(CA, None)
    for each, value in first.items():
        monkeypatch.setenv(each, value)

    assert (ROOT in bundles()[name], CA in bundles()[name]) == (True, True)
    assert ca_bundle.variables(CA, None) == first


def test_a_key_beside_a_root_stays_out_of_the_bundle(home, monkeypatch):
    (home / "both.pem").write_bytes(COMPANY.issue_pem("a.test") + ROOT)
    monkeypatch.setenv("CURL_CA_BUNDLE", str(home / "both.pem"))
    monkeypatch.setenv("AWS_CA_BUNDLE", str(home / "missing.pem"))

    bundle = bundles()["CURL_CA_BUNDLE"]

    assert (ROOT in bundle, b"PRIVATE KEY" in bundle) == (True, False)


@pytest.mark.parametrize(
    ("file", "text"),
    [
        (".npmrc", "; ours\n//r.test/:_authToken=a%b\n  cafile = ~/company.pem ; the root\nfund"),
        ("project/.npmrc", 'cafile="${HOME}/company.pem"'),
        ("project/.npmrc", "cafile=../company.pem"),
        ("node/etc/npmrc", "cafile=~/company.pem"),
    ],
)
def test_the_roots_in_an_npmrc_are_kept_for_npm_alone(home, monkeypatch, file, text):
    monkeypatch.setenv("npm_config_prefix", str(home / "node"))
    (home / file).parent.mkdir(parents=True, exist_ok=True)
    (home / file).write_text(text)

    found = bundles(home / "bundle.pem")

    assert [name for name, bundle in found.items() if ROOT in bundle] == ["npm_config_cafile"]


@requires("npm")
@pytest.mark.parametrize("policy", ["version: 1", "tunnel: ['registry.test:443']"])
def test_npm_works_with_a_cafile_whether_its_registry_is_read_or_tunnelled(home, launch, policy):
    (home / ".npmrc").write_text(
        "cafile=~/company.pem\nregistry=https://registry.test/\nupdate-notifier=false\n"
    )
    with Origin(COMPANY) as registry:
        versions = {"1.2.3": {"name": "pad", "version": "1.2.3"}}
        package = {"name": "pad", "dist-tags": {"latest": "1.2.3"}, "versions": versions}
        registry.answer("/pad", Answer(json.dumps(package).encode()))
        product = launch(origin=registry, policy=policy)
        npm = "npm view pad version --fetch-retries=0 --registry=https://registry.test/".split()

        done = cli("exec", "--data-dir", product.data_dir, "--", *npm)

    assert done.stdout == "1.2.3\n", done.stderr
