import io
import sys
from types import SimpleNamespace

import pytest

from holdshort.cli.main import main


@pytest.fixture
def tool(tmp_path, monkeypatch, capsys):
    """Runs `holdshort policy ARGUMENTS` in this process, in a folder that has `files`."""
    monkeypatch.chdir(tmp_path)
    monkeypatch.delenv("HOLDSHORT_POLICY", raising=False)

    def run(*arguments, files=None, stdin=b""):
        for name, content in (files or {}).items():
            (tmp_path / name).write_bytes(content.encode() if isinstance(content, str) else content)
        monkeypatch.setattr(sys, "argv", ["holdshort", "policy", *arguments])
        monkeypatch.setattr(sys, "stdin", io.TextIOWrapper(io.BufferedReader(io.BytesIO(stdin))))
        with pytest.raises(SystemExit) as exited:
            main()
        out, err = capsys.readouterr()
        return SimpleNamespace(code=exited.value.code, out=out, err=err)

    return run
