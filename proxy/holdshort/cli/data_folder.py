"""For the commands that work on the store itself, whether or not Holdshort is running."""

from collections.abc import Awaitable, Callable
from pathlib import Path

from holdshort.base.errors import HoldshortError
from holdshort.base.files import prepare_data_dir
from holdshort.cli.exits import Exit, Failure
from holdshort.store.interface import Store


def with_store[T](folder: Path, use: Callable[[Store], Awaitable[T]], *, create: bool = False) -> T:
    """Unless `create`, a folder with no store is an error, and not an empty store."""
    import asyncio

    from holdshort.store.sqlite import FILE_NAME, SqliteStore

    async def open_and_use() -> T:
        store = SqliteStore.open(folder)
        try:
            return await use(store)
        finally:
            await store.close()

    if create:
        prepare_data_dir(folder)
    else:
        _require(folder / FILE_NAME)
    return asyncio.run(open_and_use())


def _require(store_file: Path) -> None:
    try:
        store_file.stat()
    except (FileNotFoundError, NotADirectoryError):
        raise Failure(
            Exit.NOT_FOUND,
            f"There is no store in {store_file.parent}. Name the data folder with --data-dir.",
        ) from None
    except OSError as error:
        raise HoldshortError(f"Cannot read {store_file}: {error.strerror}.") from error
