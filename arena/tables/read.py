"""Reads a user's table in any format. pandas is imported only when one is read."""

from os import PathLike
from pathlib import Path
from typing import TYPE_CHECKING

from arena.errors import InputError
from arena.tables.options import MAX_BYTES, MEGABYTE
from arena.tables.options import ReadOptions as ReadOptions
from arena.tables.table import Table

if TYPE_CHECKING:
    import pandas as pd

_UNREAD = {".xls", ".xlsb", ".ods", ".numbers", ".json", ".npy", ".npz", ".pkl", ".feather", ".gz", ".zip"}


def read_table(source: "str | PathLike[str] | pd.DataFrame", options: ReadOptions | None = None) -> Table:
    """Read a CSV, TSV, Parquet or xlsx file, or take a DataFrame. Raises ``InputError``."""
    from arena.tables.delimited import read_delimited
    from arena.tables.frames import from_frame, read_parquet
    from arena.tables.layout import from_sheet
    from arena.tables.workbook import read_workbook

    options = options or ReadOptions()
    if not isinstance(source, str | PathLike):
        return from_frame("DataFrame", source, options)
    path = Path(source)
    suffix = path.suffix.lower()
    try:
        if not path.is_file():
            raise InputError(f"{path} is not a file." if path.exists() else f"there is no file {path}.")
        if suffix in _UNREAD:
            raise InputError(f"{path.name}: {suffix} files are not read. Save it as CSV, Parquet or xlsx.")
        if (size := path.stat().st_size) > MAX_BYTES:
            raise InputError(
                f"{path.name} is {size / MEGABYTE:,.0f} MB, and the limit is {MAX_BYTES // MEGABYTE} MB. "
                "Keep only the rows and columns that you need."
            )
        if suffix in (".parquet", ".pq"):
            return from_frame(path.name, read_parquet(path), options)
        read = read_workbook if suffix in (".xlsx", ".xlsm") else read_delimited
        return from_sheet(read(path, options), options)
    except OSError as error:
        raise InputError(f"{path} cannot be read: {error.strerror or error}.") from None
