"""Cuts numba's errors down to the author's line and the cause."""

import linecache
import re
from traceback import walk_tb
from types import CodeType

from numba.core.errors import TypingError

from arena.errors import CompileError

WAY_OUT = "Change that, or set `compiled = False`."

# numba wraps an inner function's error in the text of each caller's, so the finding is bracketed.
_FINDING = re.compile(r"⟦(.*?)\|(\d+)\|(.*?)⟧", re.DOTALL)
_REWORDED = (
    (
        r"Cannot bind 'args=\(Recorder_.*?keyword argument '(\w+)'",
        r'it records "\1", which is not in the records of its game',
    ),
    (r"(the round passes .*?)\n", r"\1"),
    (
        r"^'NoneType' object has no attribute 'args'",
        "this array holds ints, so floats stored in it would be cut short",
    ),
    (r">>> NumPyRandomGeneratorType_integers\(\w+, [^,]*\)", "rng.integers needs both ends: integers(0, n)"),
    (
        r">>> NumPyRandomGeneratorType_(\w+)\(\w+, (.*?)\)\n",
        r"compiled code has no rng.\1(\2); give it single numbers",
    ),
    (
        r"Unknown attribute '(\w+)' of type NumPyRandomGeneratorType",
        r"compiled code has no rng.\1; to draw an action, return the distribution and the engine will",
    ),
    (r"No implementation of function .*?>>> (.*?)\n", r"compiled code has no \1"),
    (r"Untyped global name '(\w+)': .*?<class '([\w.]+)'>", r"compiled code cannot use \1, a \2"),
    (r"Use of unsupported NumPy function '([\w.]+)'", r"compiled code has no \1"),
    (r"Unknown attribute '(\w+)' of type Module\(<module '([\w.]+)'", r"compiled code has no \2.\1"),
    (r"Can't unify return type from the following types: (.*?)\n", r"it returns different types: \1"),
    (r"Cannot unify (.*?) for '([^.']+)", r"\2 holds different types: \1"),
)


def finding(error: Exception, code: CodeType) -> TypingError:
    """Why the function with this ``code`` did not compile, in a form that survives its callers."""
    text = re.sub(r"\x1b\[[0-9;]*m", "", str(error)) + "\n"
    inner = _FINDING.search(text)
    if inner:
        return TypingError(inner[0])
    line = _line(error, text, code)
    return TypingError(f"⟦{code.co_filename}|{line}|{code.co_qualname} does not compile: {_cause(text)}⟧")


def _line(error: Exception, text: str, code: CodeType) -> int:
    # An error that numba did not mean to raise has no place, but the step that it was working on has.
    working_on = [frame.f_locals.get("self") for frame, _ in walk_tb(error.__traceback__)]
    for holder in (error, *reversed(working_on)):
        place = getattr(holder, "loc", None)
        if place is not None and place.filename == code.co_filename:
            return int(place.line)
    named = re.search(rf"{re.escape(code.co_filename)}(?: \(|\", line )(\d+)", text)
    return int(named[1]) if named else code.co_firstlineno


def _cause(text: str) -> str:
    for pattern, wording in _REWORDED:
        if found := re.search(pattern, text, re.DOTALL):
            return found.expand(wording)
    lines = (line.strip() for line in text.splitlines())
    return next((line for line in lines if line and not line.startswith("Failed in ")), "no reason given")


def compile_error(error: Exception) -> CompileError:
    found = _FINDING.search(str(error))
    if not found:
        return CompileError(_cause(str(error)))
    file, line, cause = found.groups()
    name = re.split(r"[/\\]", file)[-1]
    cut = CompileError(f"{name}:{line}: {cause.rstrip('.')}. {WAY_OUT}")
    cut.add_note(f'  File "{file}", line {line}\n    {linecache.getline(file, int(line)).strip()}')
    return cut
