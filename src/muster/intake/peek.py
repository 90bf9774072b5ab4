"""A first look at a file that no feed describes yet."""

from collections import Counter
from itertools import islice
from pathlib import Path
from tempfile import TemporaryDirectory

import duckdb

from muster.engine import connect, parquet
from muster.errors import MusterError
from muster.intake import delimited, limits, structured, workbook
from muster.intake.decode import as_utf8
from muster.intake.find import start_of
from muster.intake.records import Dialect, records
from muster.intake.unpack import unpack

Rows = list[list[str]]


def peek(source: Path, encoding: str = "utf-8") -> tuple[list[str], Rows]:
    """The likely header and the first rows under it, as text. Raises MusterError if there is no table."""
    with TemporaryDirectory(prefix="muster-peek-") as scratch:
        try:
            readings = _readings(source, encoding, Path(scratch))
        except (duckdb.Error, UnicodeDecodeError):
            raise MusterError("The file is damaged or is not UTF-8 text. Export it again as UTF-8.") from None
    header, rows = max(map(_split, readings), key=lambda table: len(table[0]))
    if not header:
        raise MusterError("The file has no header. Add a row that names the columns.")
    return header, rows


def _readings(source: Path, encoding: str, scratch: Path) -> list[Rows]:
    path, kind = unpack(source, scratch)
    if kind == "workbook":
        return [workbook.top_rows(path)]
    with connect() as db:
        if kind == "parquet":
            found = db.execute(f"SELECT COLUMNS(*)::TEXT {parquet([path])} LIMIT {limits.SAMPLE_ROWS}")
            names, rows = [column[0] for column in found.description], found.fetchall()
        elif structured.is_json(start := start_of(path := as_utf8(path, encoding))):
            objects = structured.json_objects(path, start)
            names = structured.json_keys(db, objects)
            values = f"SELECT object ->> {structured.json_pointers(names)} FROM ({objects}) WHERE object IS NOT NULL"
            rows = [row for (row,) in db.execute(f"{values} LIMIT {limits.SAMPLE_ROWS}").fetchall()]
        else:
            marks = delimited.declared_delimiter(start) or ",;\t|"
            return [[cells for *_, cells in islice(records(path, Dialect(mark)), limits.SAMPLE_ROWS)] for mark in marks]
    return [[names, *([cell or "" for cell in row] for row in rows)]]


def _split(rows: Rows) -> tuple[list[str], Rows]:
    """The header is the first row that is as full as the rows usually are."""
    filled = [[at for at, cell in enumerate(row) if cell.strip()] for row in rows]
    for usual, _ in Counter(len(places) for places in reversed(filled) if places).most_common(1):
        top = next(at for at, places in enumerate(filled) if len(places) >= usual)
        header, *body = ([row[at].strip() if at < len(row) else "" for at in filled[top]] for row in rows[top:])
        return header, [row for row in body if any(row)]
    return [], []
