import pytest

from holdshort.policy.loader import load_policy


@pytest.fixture(scope="session")
def load(tmp_path_factory):
    path = tmp_path_factory.mktemp("loaded") / "policy.yaml"

    def load(content):
        path.write_bytes(content.encode() if isinstance(content, str) else content)
        return load_policy(path)

    return load
