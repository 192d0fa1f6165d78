"""What a test needs from the machine."""

import os
import shutil

import pytest


def requires(*programs, root=False):
    """Mark a test that needs programs on PATH, or root: `@requires("nft", root=True)`.

    Without them it is skipped, or fails if HOLDSHORT_TEST_REQUIRE_ALL is 1.
    """
    return pytest.mark.requires(programs=programs, root=root)


def enforce(programs=(), root=False):
    """Skip or fail now. For fixtures, which cannot carry a mark."""
    missing = [program for program in programs if shutil.which(program) is None]
    if root and os.geteuid() != 0:
        missing.append("root")
    if not missing:
        return
    reason = f"needs {', '.join(missing)}"
    if os.environ.get("HOLDSHORT_TEST_REQUIRE_ALL") == "1":
        pytest.fail(f"{reason}, and HOLDSHORT_TEST_REQUIRE_ALL is set", pytrace=False)
    pytest.skip(reason)
