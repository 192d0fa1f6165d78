import os

import pytest

from holdshort.client import Client
from tests.support.origin import Origin
from tests.support.product import Product

POLICY = """
packs:
  kubernetes: {at: [k8s.example.com]}
rules:
  - name: closed-server
    match: {host: closed.example.com}
    deny: That server is closed.
"""
NOT_INHERITED = ("AWS_", "OPENAI_", "ANTHROPIC_", "SSL_CERT_")


@pytest.fixture(scope="session")
def shared_product(tmp_path_factory):
    folder = tmp_path_factory.mktemp("client")
    with Origin() as origin, Product(folder, origin, wait="0s", policy=POLICY) as product:
        yield product


@pytest.fixture(autouse=True)
def clean_environment(monkeypatch):
    for name in list(os.environ):
        if name.upper().endswith(("_PROXY", "_CA_BUNDLE")) or name.startswith(NOT_INHERITED):
            monkeypatch.delenv(name)


@pytest.fixture
def client(product):
    return Client(product.proxy_url)


@pytest.fixture
def url(unique):
    return f"https://shop.example.com/orders/{unique}"
