import gc
import pkgutil
from importlib import import_module

import holdshort.request
from holdshort.request.scanning import Pattern


def test_every_pattern_compiles_although_none_does_on_import():
    for module in pkgutil.walk_packages(holdshort.request.__path__, "holdshort.request."):
        import_module(module.name)
    patterns = [each for each in gc.get_objects() if type(each) is Pattern]

    assert len(patterns) > 40
    for pattern in patterns:
        assert len(list(pattern.spans(b"plain text"))) == len(list(pattern.extents(b"plain text")))
