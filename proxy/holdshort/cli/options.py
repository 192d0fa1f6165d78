"""Options that several commands share."""

from pathlib import Path
from typing import Annotated

import typer

from holdshort.base.files import default_data_dir

DEFAULT_URL = "http://127.0.0.1:8081"

# Its default is computed, so a parameter of this type takes none: `def run(data_dir: DataDir)`.
DataDir = Annotated[
    Path,
    typer.Option(
        "--data-dir",
        envvar="HOLDSHORT_DATA_DIR",
        default_factory=default_data_dir,
        show_default="~/.local/share/holdshort",
        metavar="DIR",
        help="The folder with the store, the keys and the CA.",
    ),
]
StoreUrl = Annotated[
    str | None,
    typer.Option(
        "--store",
        envvar="HOLDSHORT_STORE",
        metavar="URL",
        help="A postgresql:// database to use as the store. Default: SQLite in the data folder.",
    ),
]
Url = Annotated[
    str,
    typer.Option(
        "--url",
        envvar="HOLDSHORT_URL",
        metavar="URL",
        help="The admin API. Put your token in HOLDSHORT_TOKEN.",
    ),
]
UrlCa = Annotated[
    Path | None,
    typer.Option(
        "--url-ca",
        envvar="HOLDSHORT_URL_CA",
        metavar="FILE",
        help="Trust this CA, in place of the system's, for an https URL.",
    ),
]
Json = Annotated[bool, typer.Option("--json", help="Print JSON.")]
