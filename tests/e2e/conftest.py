import pytest

from tests.support.addon import AddonProduct
from tests.support.origin import Origin
from tests.support.product import Product


@pytest.fixture(scope="session")
def shared_impatient(tmp_path_factory):
    folder = tmp_path_factory.mktemp("impatient")
    with Origin(http2=False) as origin, Product(folder, origin, wait="0.1s") as product:
        yield product


@pytest.fixture(scope="session")
def impatient_addon(tmp_path_factory):
    folder = tmp_path_factory.mktemp("impatient-addon")
    with Origin(http2=False) as origin, AddonProduct(folder, origin, wait="0.1s") as product:
        yield product


@pytest.fixture
def impatient(listener_kind, request):
    """A product that answers `pending` almost at once, before an origin with HTTP/1.1 only."""
    name = "impatient_addon" if listener_kind == "addon" else "shared_impatient"
    yield (product := request.getfixturevalue(name))
    product.tidy()


@pytest.fixture
def held(agent, admin, background, unique):
    """A write that is waiting for a decision: the hold, and the future of the agent's call."""
    call = background(agent.post, f"https://shop.example.com/orders/{unique}", json={"qty": 1})
    return admin.wait_for_hold(unique), call
