"""Checks one file and cleans it to Parquet: the four stages, in order."""

import shutil
from collections.abc import Callable
from functools import partial
from pathlib import Path

import duckdb

from muster.config.feeds import Feed
from muster.config.periods import Period
from muster.engine import PARQUET, Database, identifier, literal, parquet, room
from muster.errors import MusterError
from muster.intake import clean, find, judge, limits, problems
from muster.intake.plan import Plan, decide, is_challenged
from muster.intake.table import Table
from muster.intake.unpack import expanded_size
from muster.verdict import Verdict

__all__ = ["check", "clean_rows", "expanded_size"]

PLAIN_ROWS = 200_000  # up to here, writing the rows again without those set aside costs next to nothing


Typist = Callable[[Database, str, Callable[[str], str], Path], list[Path]]
"""Runs stage 3. Given SQL for the cells, and what makes SQL that types any such, it writes Parquet files, in order."""


def type_here(db: Database, cells: str, typed: Callable[[str], str], scratch: Path) -> list[Path]:
    # While one thread is behind, DuckDB holds the other's rows to keep their order, up to a share of this limit.
    db.execute("SET operator_memory_limit = '200MB'")
    db.execute(f"COPY ({typed(cells)}) TO {literal(scratch / 'scan.parquet')} ({PARQUET})")
    db.execute("RESET operator_memory_limit")
    return [scratch / "scan.parquet"]


def check(source: Path, feed: Feed, period: Period, out: Path, typist: Typist = type_here) -> Verdict:
    """Writes `out/rows.parquet` if the verdict is ok, and `out/rejected.csv` if there are bad rows.

    If the typist makes several files of a large table, they are `out/rows-00000.parquet` and so on.

    Read rows.parquet through `clean_rows`. It has the declared columns, in declared order and file order. Past
    PLAIN_ROWS rows it may also have columns whose names start with `_`, and then a row counts only if its `_aside` is
    null: leaving the others in saves a second pass.

    Nothing in a file raises. Lack of memory or disk does.
    """
    with room(confined=False) as (db, scratch):
        complaint = ""
        try:
            for table in find.tables(db, source, feed, scratch):
                try:
                    plan, suspects, scanned = _scan(db, table, feed, period, typist, scratch)
                except (duckdb.Error, UnicodeDecodeError) as error:
                    complaint = _complaint(error, scratch)
                else:
                    return _conclude(db, table, plan, suspects, feed, period, scanned, out)
        except MusterError as error:
            return judge.refusal(str(error))
        except (duckdb.Error, UnicodeDecodeError) as error:
            complaint = _complaint(error, scratch)
        return judge.refusal(f"The file is damaged or cut off, and cannot be read. Export it again. ({complaint})")


def clean_rows(paths: list[Path]) -> str:
    """A SELECT of the clean rows and declared columns of these rows.parquet files, in order."""
    files = parquet(paths, ", union_by_name = true")
    # The empty branch gives plain files an `_aside` to test. The optimiser drops it.
    return (
        f"SELECT COLUMNS('^[^_]') FROM ({files} UNION ALL BY NAME SELECT NULL::TINYINT AS _aside WHERE false) "
        "WHERE _aside IS NULL"
    )


def _scan(
    db: Database, table: Table, feed: Feed, period: Period, typist: Typist, scratch: Path
) -> tuple[Plan, int, list[Path]]:
    """Scans by a sample's plan. The whole table is surveyed only if the sample leaves doubt or a row disputes it."""

    def survey(cells: str) -> Plan:
        return decide(db, cells, table.header.positions, feed, period)

    def write(plan: Plan) -> tuple[Plan, int, list[Path]]:
        if plan.doubt:
            raise MusterError(plan.doubt)
        typed = partial(
            clean.typed, header=table.header, plan=plan, feed=feed, period=period, numbered=table.first_row is None
        )
        scanned = typist(db, table.sql, typed, scratch) or type_here(db, table.sql, typed, scratch)
        return plan, problems.load(db, scanned), scanned

    check_defaults(db, feed)
    plan = survey(f"{table.sql} LIMIT {limits.SAMPLE_ROWS}")
    if plan.doubt or plan.tentative:
        return write(survey(table.sql))
    _, suspects, scanned = write(plan)
    disputed = suspects and is_challenged(db, problems.failed_cells(table, feed, period), plan, feed)
    if disputed and (whole := survey(table.sql)) != plan:
        return write(whole)
    return plan, suspects, scanned


def check_defaults(db: Database, feed: Feed) -> None:
    for name, column in feed.columns.items():
        try:
            if column.default is not None:
                db.execute(f"SELECT {clean.default(column)}").fetchall()
        except duckdb.ConversionException:
            raise MusterError(f"The `default` of the column {name} is no {column.type}. Correct feeds.toml.") from None


def _conclude(
    db: Database, table: Table, plan: Plan, suspects: int, feed: Feed, period: Period, scanned: list[Path], out: Path
) -> Verdict:
    scratch = scanned[0].parent
    keep = problems.collect(db, table, plan, feed, period, suspects)
    counts = judge.count(db, feed, keep)
    verdict = judge.verdict(db, counts, plan, feed, period)
    if counts.bad_rows:
        judge.write_rejected(db, scratch, out / "rejected.csv")
    if verdict.ok:
        if keep or counts.rows <= PLAIN_ROWS:
            scanned = [scratch / "rows.parquet"]
            kept = f"{keep} ORDER BY _ordinal" if keep else "_aside IS NULL"
            columns = ", ".join(map(identifier, feed.columns))
            db.execute(f"COPY (SELECT {columns} FROM scan WHERE {kept}) TO {literal(scanned[0])} ({PARQUET})")
        for number, file in enumerate(scanned):
            shutil.move(file, out / ("rows.parquet" if len(scanned) == 1 else f"rows-{number:05}.parquet"))
    return verdict


def _complaint(error: Exception, scratch: Path) -> str:
    """DuckDB's first line about a bad file. Raises the error again if it is about the machine instead."""
    text = str(error)
    starved = isinstance(error, duckdb.IOException) and ("No space left" in text or "quota exceeded" in text)
    if starved or isinstance(error, duckdb.OutOfMemoryException | duckdb.InterruptException):
        raise error
    return text.partition("\n")[0].replace(f"{scratch}/", "")[:200]
