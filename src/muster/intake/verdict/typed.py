"""Runs the typing of a table, and opens the Parquet files that it leaves."""

from collections.abc import Callable
from pathlib import Path
from typing import NamedTuple

from muster.config.feeds import Feed
from muster.engine import PARQUET, Database, literal, parquet
from muster.intake.formats.cell_table import CellTable
from muster.intake.pieces import ONE_PIECE, Pieces
from muster.intake.relations import stored_and_counted
from muster.intake.verdict.tally import Tally, tally_of

# DuckDB counts a few rows that wait for their row group as the whole buffer that they lie in. With the usual row groups
# it thinks itself out of memory after some 400 MB of CSV, and reads the rest on one thread.
_SPARSE_PARQUET = "FORMAT parquet, WRITE_BLOOM_FILTER false, DICTIONARY_SIZE_LIMIT 2000, ROW_GROUP_SIZE_BYTES '1MB'"


class Typed(NamedTuple):
    size: int  # in records
    counters: list[str]  # the columns of `types.rows.counters` that the rows have
    tally: Tally  # of the rows that have no `_aside`
    rows: str  # a relation with `_ordinal`, and what `types.rows.typed` gives but for the cells
    marked: Callable[[int], str]  # a relation of the marked rows before an ordinal, with `_cells` and `_fault` too
    pieces: Pieces = ONE_PIECE  # through which any query of `rows` must go


def file_in(scratch: Path) -> Path:
    """Return where `type_here` leaves all the rows."""
    return scratch / "scan.parquet"


def type_here(db: Database, table: CellTable, select: str, counters: list[str], feed: Feed, scratch: Path) -> Typed:
    """Read the table once. As its rows stream by, all are written, the marked ones kept apart and the clean tallied."""
    file, marked_file = file_in(scratch), scratch / "marked.parquet"
    # While one thread is behind, DuckDB holds the other's rows to keep their order, up to a share of this limit.
    db.execute("SET operator_memory_limit = '200MB'")
    [tally] = db.execute(
        f"""WITH typed AS MATERIALIZED ({select}),
                 every AS (COPY (SELECT {_values(table)} FROM typed) TO {literal(file)} ({PARQUET})),
                 marked AS (COPY (FROM typed WHERE _is_marked) TO {literal(marked_file)} ({_SPARSE_PARQUET}))
            SELECT {tally_of(feed, counters)} FROM typed WHERE _aside IS NULL"""
    ).fetchall()
    db.execute("RESET operator_memory_limit")
    rows = with_ordinals(file)
    [(size,)] = db.execute(f"SELECT count(*) FROM {rows}").fetchall()

    def marked(stop: int) -> str:
        """The two files have the marked rows in the same order, and only the first tells their ordinals."""
        places = f"""SELECT _ordinal, row_number() OVER (ORDER BY _ordinal) - 1 AS _place
                     FROM {rows} WHERE _is_marked AND _ordinal < {stop}"""
        own = f"SELECT *, file_row_number AS _place {parquet([marked_file])} WHERE _place < {stop}"
        return f"""(SELECT {_values(table, "_place")}, {_cells(table)} AS _cells, _fault
                    FROM ({own}) JOIN ({places}) USING (_place))"""

    return Typed(size, counters, Tally(*tally), rows, marked)


def type_in_memory(db: Database, table: CellTable, select: str, counters: list[str], feed: Feed, _: Path) -> Typed:
    """Type a table that is no longer than its sample. Writing and opening files would take longer than all its rows."""
    typed, size = stored_and_counted(db, select)
    [tally] = db.execute(f"SELECT {tally_of(feed, counters)} FROM {typed} WHERE _aside IS NULL").fetchall()
    values = f"SELECT {_values(table)}, rowid AS _ordinal"

    def marked(stop: int) -> str:
        return f"({values}, {_cells(table)} AS _cells, _fault FROM {typed} WHERE _is_marked AND _ordinal < {stop})"

    return Typed(size, counters, Tally(*tally), f"({values} FROM {typed})", marked)


def with_ordinals(file: Path, first: int = 0) -> str:
    """Return a relation of the file's rows, each with its `_ordinal`."""
    return f"(SELECT *, file_row_number{f' + {first}' if first else ''} AS _ordinal {parquet([file])})"


def _values(table: CellTable, *others: str) -> str:
    return f"* EXCLUDE ({', '.join([*table.columns, '_fault', *others])})"


def _cells(table: CellTable) -> str:
    return f"[{', '.join(table.columns)}]"
