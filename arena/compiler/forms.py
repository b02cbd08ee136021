"""The forms of value that a compiled call can carry, and how they are read from annotations."""

import operator
import typing
from typing import TYPE_CHECKING, Any, NamedTuple, TypeAlias

import numpy as np
from numpy.typing import NDArray

Vector: TypeAlias = NDArray[np.float64]
if TYPE_CHECKING:
    Matrix: TypeAlias = NDArray[np.float64]
else:  # spelt differently, so that an annotation tells the two apart
    Matrix = np.ndarray[Any, np.dtype[np.float64]]

_SIMPLE = {bool: "bool", int: "int", float: "float", Vector: "vector", np.ndarray: "vector", Matrix: "matrix"}
_EXAMPLES = {"bool": False, "int": 0, "float": 0.0, "vector": np.empty(0), "matrix": np.empty((0, 0))}


class Record(NamedTuple):
    """The form of a tuple or named tuple of numbers and arrays."""

    cls: type
    parts: tuple[str, ...]


#: "bool", "int", "float", "vector", "matrix", or a record of those.
Form: TypeAlias = str | Record


class Result(NamedTuple):
    """What a method returns: nothing, one number or array, or a tuple of them."""

    #: Each part's shape, which is () for a number.
    shapes: tuple[tuple[int, ...], ...] = ()
    #: What messages call the parts of a tuple. Empty if it is not one.
    names: tuple[str, ...] = ()
    #: Whether an index into the vector may be returned in its place.
    choice: bool = False

    @property
    def advice(self) -> str:
        if self.names:
            return f"Return the tuple ({', '.join(self.names)})."
        noun = ("number", "vector", "matrix")[len(self.shapes[0])]
        return f"Return a {noun}{' or an int' if self.choice else ''}."


def form_of(annotation: Any) -> Form | None:
    """The form that an annotation stands for, if a call can carry it."""
    cls: type
    if typing.get_origin(annotation) is tuple:
        cls, fields = tuple, typing.get_args(annotation)
    elif isinstance(annotation, type) and hasattr(annotation, "_fields"):
        cls, fields = annotation, tuple(typing.get_type_hints(annotation).values())
    else:
        return _SIMPLE.get(annotation)
    parts = tuple(_SIMPLE.get(field, "") for field in fields)
    return Record(cls, parts) if parts and all(parts) else None


def example(form: Form) -> Any:
    """A value of this form, with a plain tuple for a record. Compiled code reads only its type."""
    return _EXAMPLES[form] if isinstance(form, str) else tuple(map(example, form.parts))


def like(model: Any, value: Any) -> Any:
    """``value`` with the type of the example ``model``. Raises ``TypeError`` if it is of another form."""
    if type(model) is tuple:
        if len(value) != len(model):
            raise TypeError(f"the round passes {len(value)} values where {len(model)} are declared")
        return tuple(map(like, model, value))
    if type(model) is not np.ndarray:
        return operator.index(value) if type(model) is int else type(model)(value)
    array = np.array(value, np.float64, order="C")
    if array.ndim != model.ndim:
        raise TypeError(f"the round passes {array.ndim} dimensions where {model.ndim} are declared")
    return array
