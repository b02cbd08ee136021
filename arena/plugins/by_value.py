"""Pickles a class with all that it uses from the user's own modules, which nodes do not have."""

import io
import linecache
import marshal
import sys
from types import CodeType
from typing import Any

import cloudpickle

from arena.errors import InputError
from arena.plugins.imports import is_user_module


class _Pickler(cloudpickle.Pickler):  # type: ignore[misc]
    """Keeps the file names that cloudpickle would blank, for tracebacks."""

    def __init__(self, file: io.BytesIO) -> None:
        super().__init__(file)
        self.filenames: set[str] = set()

    def reducer_override(self, value: Any) -> Any:
        if isinstance(value, CodeType):
            self.filenames.add(value.co_filename)
            return marshal.loads, (marshal.dumps(value),)
        return super().reducer_override(value)


def pickle_by_value(cls: type) -> tuple[bytes, dict[str, str]]:
    """The pickled class, and the text of each notebook cell or file that its code came from."""
    registered = cloudpickle.list_registry_pickle_by_value()
    users = [
        module
        for name, module in list(sys.modules.items())
        if name not in registered and is_user_module(name) and vars(module).get("__name__") == name
    ]
    for module in users:
        cloudpickle.register_pickle_by_value(module)
    pickler = _Pickler(pickled := io.BytesIO())
    try:
        pickler.dump(cls)
    except Exception as error:
        raise InputError(
            f"{cls.__name__} cannot be sent to another process: {error}. "
            "Make that object in __init__, or move the class to a plugin file."
        ) from None
    finally:
        for module in users:
            cloudpickle.unregister_pickle_by_value(module)
    texts = {name: "".join(linecache.getlines(name)) for name in pickler.filenames}
    return pickled.getvalue(), {name: text for name, text in texts.items() if text}
