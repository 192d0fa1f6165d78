import pytest

from tests.support import stores


@pytest.fixture
async def store(tmp_path, store_kind):
    store = stores.open_in(tmp_path)
    yield store
    await store.close()
