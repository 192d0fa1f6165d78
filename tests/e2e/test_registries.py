"""Real pip and npm against a registry on loopback: installing passes, and publishing is held."""

import base64
import gzip
import hashlib
import io
import json
import os
import subprocess
import sys
import tarfile
import zipfile

import pytest

from tests.support.origin import Answer, Origin
from tests.support.product import Product
from tests.support.requirements import requires
from tests.support.waiting import PATIENCE

NPM = "https://npm.example.com"
PYPI = "https://pypi.example.com"
AUDIT = "/-/npm/v1/security/advisories/bulk"
POLICY = """
packs:
  npm: {at: [npm.example.com]}
  pypi: {at: [pypi.example.com]}
"""


@pytest.fixture(scope="module")
def shared_product(tmp_path_factory):
    folder = tmp_path_factory.mktemp("registries")
    with Origin() as origin, Product(folder, origin, policy=POLICY) as product:
        yield product


@pytest.fixture
def project(tmp_path):
    folder = tmp_path / "project"
    folder.mkdir()
    return folder


@pytest.fixture
def run(product, project, tmp_path):
    """Run a client that knows the proxy, and none of this machine's registry settings."""
    variables = {
        "PATH": os.environ["PATH"],
        "HOME": str(tmp_path),
        "HTTPS_PROXY": product.proxy_url,
        "PIP_CONFIG_FILE": os.devnull,
        "PIP_CERT": str(product.ca_file),
        "PIP_INDEX_URL": f"{PYPI}/simple",
        "PIP_DISABLE_PIP_VERSION_CHECK": "1",
        "NODE_EXTRA_CA_CERTS": str(product.ca_file),
        "NPM_CONFIG_GLOBALCONFIG": os.devnull,
        "NPM_CONFIG_REGISTRY": NPM,
        "NPM_CONFIG_UPDATE_NOTIFIER": "false",
    }
    (tmp_path / ".npmrc").write_text("//npm.example.com/:_authToken=not-a-secret\n")

    def run(*command):
        done = subprocess.run(
            command,
            cwd=project,
            env=variables,
            stdin=subprocess.DEVNULL,
            capture_output=True,
            text=True,
            timeout=PATIENCE * 2,
        )
        assert done.returncode == 0, done.stdout + done.stderr

    return run


def serve_wheel(origin):
    name = "widget-1.0-py3-none-any.whl"
    wheel = io.BytesIO()
    with zipfile.ZipFile(wheel, "w") as archive:
        archive.writestr("widget.py", "FROM = 'origin'")
        info = "widget-1.0.dist-info"
        archive.writestr(f"{info}/METADATA", "Metadata-Version: 2.1\nName: widget\nVersion: 1.0\n")
        archive.writestr(f"{info}/WHEEL", "Wheel-Version: 1.0\nRoot-Is-Purelib: true\n")
        archive.writestr(f"{info}/RECORD", "")
    page = f'<!DOCTYPE html><a href="/files/{name}">{name}</a>'.encode()
    origin.answer("/simple/widget/", Answer(page, headers={"content-type": "text/html"}))
    origin.answer(f"/files/{name}", Answer(wheel.getvalue(), headers={}))


def serve_tarball(origin):
    manifest = {"name": "widget", "version": "1.0.0"}
    content = json.dumps(manifest).encode()
    tarball = io.BytesIO()
    with tarfile.open(fileobj=tarball, mode="w:gz") as archive:
        entry = tarfile.TarInfo("package/package.json")
        entry.size = len(content)
        archive.addfile(entry, io.BytesIO(content))
    digest = base64.b64encode(hashlib.sha512(tarball.getvalue()).digest()).decode()
    path = "/widget/-/widget-1.0.0.tgz"
    version = manifest | {"dist": {"tarball": NPM + path, "integrity": f"sha512-{digest}"}}
    listing = {"name": "widget", "dist-tags": {"latest": "1.0.0"}, "versions": {"1.0.0": version}}
    origin.answer("/widget", Answer(json.dumps(listing).encode()))
    origin.answer(path, Answer(tarball.getvalue(), headers={}))
    origin.answer(AUDIT, Answer(b"{}"))


def test_pip_install_opens_no_hold(run, project, origin, admin):
    serve_wheel(origin)
    before = admin.holds()

    run(sys.executable, "-m", "pip", "install", "--target", "site", "widget")

    assert (project / "site/widget.py").read_text() == "FROM = 'origin'"
    assert admin.holds() == before


@requires("node", "npm")
def test_npm_install_and_its_audit_open_no_hold(run, project, origin, admin):
    serve_tarball(origin)
    (project / "package.json").write_text("{}")
    before = admin.holds()

    run("npm", "install", "--audit", "widget")

    assert (project / "node_modules/widget/package.json").exists()
    assert json.loads(gzip.decompress(origin.wait_for_request(AUDIT).body)) == {"widget": ["1.0.0"]}
    assert admin.holds() == before


@requires("node", "npm")
def test_npm_publish_opens_one_hold_and_is_sent_once_approved(
    run, project, origin, admin, background
):
    def writes():
        return [each for each in origin.seen() if not each.startswith("GET ")]

    origin.answer(None, lambda request: Answer(b"{}", 404 if request.method == "GET" else 200))
    (project / "package.json").write_text('{"name": "@acme/gadget", "version": "1.2.0"}')
    before = len(admin.holds())

    publish = background(run, "npm", "publish")
    hold = admin.wait_for_hold("gadget")

    assert (hold["tier"], hold["summary"]) == (1, "Publish @acme/gadget 1.2.0")
    assert writes() == []

    admin.approve(hold).raise_for_status()
    publish.result()

    assert writes() == ["PUT /@acme%2fgadget"]
    assert len(admin.holds()) == before + 1
