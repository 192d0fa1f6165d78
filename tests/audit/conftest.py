import pytest

from tests.support.desk import Desk


@pytest.fixture
async def desk(tmp_path, store_kind):
    desk = Desk(tmp_path)
    yield desk
    await desk.store.close()
