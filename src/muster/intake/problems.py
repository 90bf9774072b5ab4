"""Stage 4, first half: from the typed rows to the table `problems` and the rows to keep."""

from collections.abc import Callable
from itertools import accumulate
from pathlib import Path

from muster.config.feeds import Feed
from muster.config.periods import Period
from muster.engine import Database, identifier, literal, parquet
from muster.intake import cells, furniture, limits, numbers, totals
from muster.intake.clean import SEPARATOR, SUSPECT
from muster.intake.plan import Plan
from muster.intake.staging import TYPED
from muster.intake.table import Table

EMPTY = "is empty"
ERROR = "is a spreadsheet error, not a value"
TOO_LONG = f"is longer than the limit of {limits.CELL_BYTES:,} bytes"
SCIENTIFIC = "is a code that a spreadsheet has rounded to scientific notation"
CODE_AS_DATE = "is a code that a spreadsheet has turned into a date"
NOT_NUMBER = "is not a number"
NOT_WHOLE = "is not a whole number"
TOO_LARGE = "is too large"
PERCENTAGE = "is a percentage, not an amount"
OTHER_MARK = "has another decimal mark than the rest of its column"
AMBIGUOUS = "could have either decimal mark, as the file uses both"
NOT_DATE = "is not a date"
OUTSIDE = "is outside the period"
REPEATED = "repeats the key of an earlier row"
WRONG_TOTAL = "is a total that does not match the rows"

_PERIOD_LABELS = {
    "day": "day",
    "week": "strftime(day, '%G-W%V')",
    "month": "strftime(day, '%Y-%m')",
    "quarter": "year(day) || '-Q' || quarter(day)",
}


def load(db: Database, scanned: list[Path]) -> int:
    """Makes the view `scan` of stage 3's output and the table `suspects`, and counts the suspects."""
    before = [db.execute(f"SELECT count(*) {parquet([file])}").fetchall()[0][0] for file in scanned[:-1]]
    offset = f" + {list(accumulate(before, initial=0))}[file_index::INT + 1]" if before else ""
    db.execute(
        f"""CREATE OR REPLACE TEMP VIEW scan AS
            SELECT *, file_row_number{offset} AS _ordinal, coalesce(_aside = {SUSPECT}, false) AS _suspect
            {parquet(scanned)}"""
    )
    [(count,)] = db.execute(
        f"""CREATE OR REPLACE TEMP TABLE suspects AS
            SELECT _ordinal AS ordinal, part[1] AS failed, part[2] AS fault, TRY_CAST(part[3] AS DATE) AS day,
                   part[4] AS rest, part[5:] AS cells,
                   _cells[length(part[1]) + length(part[2]) + length(part[3]) + 4:] AS line
            FROM (SELECT _ordinal, _cells, string_split(_cells, '{SEPARATOR}') AS part
                  FROM scan WHERE _cells IS NOT NULL)"""
    ).fetchall()
    return int(count)


def failed_cells(table: Table, feed: Feed, period: Period) -> str:
    """SQL for each cell that was not read, or was read as a date outside the period."""
    names = list(table.header.positions)
    return f"""SELECT ordinal, place, {names}[place] AS name, cells[place] AS cell, day,
               failed[place] = '0' AS is_outside
        FROM (SELECT *, unnest(range(1, {len(names) + 1})) AS place FROM suspects WHERE fault = '')
        WHERE failed[place] = '1' OR {_is_outside(names, feed, period)}"""


def collect(db: Database, table: Table, plan: Plan, feed: Feed, period: Period, suspects: int) -> str | None:
    """Fills `problems`. Returns a test for the rows of `scan` to keep, or None if `_aside` already says it."""
    db.execute(
        "CREATE TEMP TABLE found (ordinal BIGINT, place INT, name TEXT, cell TEXT, cause TEXT, note TEXT, first BIGINT)"
    )
    keep = None
    if suspects:
        for ordinal, name, cell, expected in furniture.remove(db, table.header, feed)[: limits.PROBLEMS]:
            note = f"they add up to {expected.normalize():f}"
            db.execute(
                f"INSERT INTO found VALUES ({ordinal}, 0, {literal(name)}, ?, '{WRONG_TOTAL}', '{note}', NULL)", [cell]
            )
        _explain_suspects(db, table, plan, feed, period)
        db.execute("CREATE TEMP TABLE cleared AS SELECT ordinal FROM suspects ANTI JOIN found USING (ordinal)")
        if db.execute("FROM cleared LIMIT 1").fetchall():
            keep = "(_aside IS NULL OR _ordinal IN (FROM cleared))"
    if feed.key and _find_repeats(db, feed, keep or "_aside IS NULL"):
        keep = f"{keep or '_aside IS NULL'} AND _ordinal NOT IN (SELECT ordinal FROM found)"
    if db.execute("FROM found LIMIT 1").fetchall():
        _number_rows(db, table)
    return keep


def _is_outside(names: list[str], feed: Feed, period: Period) -> str:
    if feed.dated_by not in names or feed.outside_period != "refuse":
        return "false"
    return f"(place = {names.index(feed.dated_by) + 1} AND day NOT BETWEEN '{period.first}' AND '{period.last}')"


def _explain_suspects(db: Database, table: Table, plan: Plan, feed: Feed, period: Period) -> None:
    def of_type(*kinds: str) -> str:
        return f"list_contains({[name for name, column in feed.columns.items() if column.type in kinds]}::TEXT[], name)"

    commas = [name for name, format in plan.numbers.items() if format.mark == ","]
    unsettled = [name for name, format in plan.numbers.items() if not format.settled]

    def number_cause(value: str) -> str:
        point, comma = numbers.is_number(value, "."), numbers.is_number(value, ",")
        return f"""CASE WHEN {cells.matches(value, "[^A-Z]*[0-9] ?%")} THEN '{PERCENTAGE}'
            WHEN NOT regexp_matches({value}, '[0-9]') THEN '{NOT_NUMBER}'
            ELSE CASE {point}::INT + 2 * {comma}::INT + 4 * {cells.matches("cell", TYPED + "[-0-9.e+]+")}::INT
                WHEN 0 THEN '{NOT_NUMBER}'
                WHEN CASE WHEN list_contains({commas}::TEXT[], name) THEN 1 ELSE 2 END THEN '{OTHER_MARK}'
                ELSE CASE WHEN list_contains({unsettled}::TEXT[], name) AND cell >= ' '
                          AND {numbers.is_ambiguous(value)} THEN '{AMBIGUOUS}'
                    WHEN {of_type("integer")} AND NOT regexp_matches({value}, '[0-9]{{19}}|E\\+') THEN '{NOT_WHOLE}'
                    ELSE '{TOO_LARGE}' END END END"""

    db.execute(
        f"""WITH failures AS ({failed_cells(table, feed, period)}),
            explained AS (SELECT name, cell, is_outside, left(ltrim(cell, '{TYPED}'), 200) AS shown,
                CASE WHEN is_outside THEN '{OUTSIDE}'
                     WHEN {cells.is_blank("cell")} THEN '{EMPTY}'
                     WHEN strlen(cell) > {limits.CELL_BYTES} THEN '{TOO_LONG}'
                     WHEN {cells.matches(cells.bare("cell"), f"(?i){cells.SPREADSHEET_ERROR}")} THEN '{ERROR}'
                     WHEN {of_type("date")} THEN '{NOT_DATE}'
                     WHEN {of_type(*totals.NUMBERS)}
                     THEN {cells.let("_number", numbers.tidy("cell"), number_cause)}
                     WHEN {cells.is_typed_date("cell")} THEN '{CODE_AS_DATE}'
                     ELSE '{SCIENTIFIC}' END AS cause
                FROM (SELECT DISTINCT name, cell, is_outside FROM failures))
            INSERT INTO found
            SELECT ordinal, place, name, shown, cause,
                CASE WHEN is_outside THEN 'it is in ' || {_PERIOD_LABELS[period.kind]} END, NULL
            FROM failures JOIN explained USING (name, cell, is_outside)
            UNION ALL
            SELECT ordinal, 0, NULL,
                   left(array_to_string(list_filter(cells || [rest], lambda it: it <> ''), ' | '), 200),
                   fault, NULL, NULL
            FROM suspects WHERE fault <> ''"""
    )


def _find_repeats(db: Database, feed: Feed, clean: str) -> int:
    key = ", ".join(map(identifier, feed.key))
    [(count,)] = db.execute(
        f"""INSERT INTO found
            SELECT _ordinal, 0, {literal(", ".join(feed.key))}, left(concat_ws(', ', {key}), 200), '{REPEATED}', NULL,
                   min(_ordinal) OVER (PARTITION BY {key}) AS _first
            FROM scan
            WHERE {clean} AND hash({key}) IN (SELECT hash({key}) FROM scan WHERE {clean} GROUP BY 1 HAVING count(*) > 1)
            QUALIFY _ordinal > _first"""
    ).fetchall()
    return int(count)


def _number_rows(db: Database, table: Table) -> None:
    join: Callable[[str], str]
    if table.first_row is None:
        join, row = "LEFT JOIN (SELECT _ordinal, _row FROM scan) {0}s ON {0} = {0}s._ordinal".format, "{0}s._row"
    elif gaps := table.gaps():
        passed = f"""SELECT ordinal AS gap, sum(count(*)) OVER (ORDER BY ordinal) AS n
                     FROM ({totals.ordinals(gaps)}) GROUP BY 1"""
        join = f"ASOF LEFT JOIN ({passed}) {{0}}s ON {{0}} >= {{0}}s.gap".format
        row = f"{{0}} + {table.first_row} + coalesce({{0}}s.n, 0)::BIGINT"
    else:
        join, row = "".format, f"{{0}} + {table.first_row}"
    db.execute(
        f"""CREATE TEMP TABLE problems AS
            SELECT {row.format("ordinal")} AS row, place, name, cell, cause, note,
                   concat_ws(': ', cause, note, 'row ' || ({row.format("first")})) AS reason
            FROM found {join("ordinal")} {join("first")}"""
    )
