import pytest

from holdshort.store.sqlite import SqliteStore


@pytest.fixture
async def store(tmp_path):
    store = SqliteStore.open(tmp_path)
    yield store
    await store.close()
