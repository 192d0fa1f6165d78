import pytest

from tests.support.desk import Desk


@pytest.fixture
async def desk(request, tmp_path, store_kind):
    """The core alone, unless the test is marked `with_features`."""
    desk = Desk(tmp_path, features=bool(request.node.get_closest_marker("with_features")))
    yield desk
    await desk.store.close()
