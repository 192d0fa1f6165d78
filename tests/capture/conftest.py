import contextlib

import pytest

from tests.support import requirements, stores
from tests.support.pod import PYTHON, Pod


@pytest.fixture(scope="session")
def shared_pod():
    if stores.CHOSEN == "postgresql":
        pytest.skip("SQLite only: the pod has no route to the database")
    programs = ("nft", "ip", "unshare", "nsenter", "setpriv", "curl", PYTHON)
    requirements.enforce(programs, root=True)
    with contextlib.ExitStack() as stack:
        yield Pod(stack)


@pytest.fixture
def pod(shared_pod):
    """The test itself stands outside the pod, where an approver would."""
    with shared_pod.world.entered():
        yield shared_pod
        shared_pod.tidy()
