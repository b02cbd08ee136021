"""Each memory layout that the compiler hard-codes is checked, and each check can fail."""

import numpy as np
import pytest
from numba.core import datamodel, types

from arena.compiler import layouts
from arena.compiler.kernel import kernel


@pytest.fixture(autouse=True)
def unchecked():
    layouts.check_layouts()
    layouts.check_layouts.cache_clear()


@pytest.mark.parametrize(
    ("name", "value", "layout"),
    [
        *((word, getattr(layouts, word) + 1, "PyArrayObject") for word in ("TYPE", "DATA", "NDIM", "DTYPE")),
        ("DIMENSIONS", layouts.STRIDES, "PyArrayObject"),
        ("STRIDES", layouts.STRIDES + 1, "PyArrayObject"),
        ("REFERENCE_COUNT", 1, "MemInfo"),
        ("BITGEN", ("state", "next_uint32", "next_uint64", "next_double"), "bitgen_t"),
    ],
)
def test_a_word_in_the_wrong_place_is_refused(monkeypatch, name, value, layout):
    monkeypatch.setattr(layouts, name, value)
    with pytest.raises(RuntimeError, match=rf"layout of \w+'s {layout} is not"):
        layouts.check_layouts()


@pytest.mark.parametrize("change", ["swapped", "narrowed", "added"])
@pytest.mark.parametrize(
    ("kind", "layout"),
    [(types.float64[:, ::1], "array model"), (types.NumPyRandomGeneratorType("rng"), "Generator model")],
)
def test_a_changed_model_of_numbas_stops_the_first_compilation(monkeypatch, kind, layout, change):
    model = datamodel.default_manager[kind]
    first, second, *rest = zip(model._fields, model._members, strict=True)
    members = {
        "swapped": [second, first, *rest],
        "narrowed": [first, (second[0], types.int32), *rest],
        "added": [first, second, *rest, ("flags", types.intp)],
    }[change]
    changed = datamodel.models.StructModel(datamodel.default_manager, kind, members)
    monkeypatch.setitem(datamodel.default_manager._cache, kind, changed)
    with pytest.raises(RuntimeError, match=f"layout of numba's {layout} is not"):
        kernel(lambda x: x + 1)(np.float64(1))
