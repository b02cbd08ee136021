"""What the engine's own code declares to the compiler. Importing this does not import numba."""

from collections.abc import Callable
from typing import TYPE_CHECKING, Any


class KernelDeclaration:
    """What the compiler reads of a ``Kernel``: its function, its options and its numba dispatcher."""

    py_func: Callable[..., Any]
    reorder: bool
    inline: bool
    dispatcher: Any


if TYPE_CHECKING:
    constant = property
else:

    class constant(property):
        """A property that cannot change in a match. Compiled code gets its value, if it names it."""
