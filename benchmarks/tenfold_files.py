"""`muster check` of each layout and kind of value, at a usual size and at ten times it."""

import json
from functools import partial

from benchmarks.measure import tenfold, timed
from tests.intake import files
from tests.running import MUSTER

COLUMNS = {"store": '"text"', "day": '"date"', "sku": '"code"', "qty": '"integer"', "amount": '"decimal"'}
HEAD = list(COLUMNS)
TEXT_ROWS, WORKBOOK_ROWS = 100_000, 20_000


def plain(count):
    """Rows in groups of ten, each of one store."""
    return [
        [f"Store {at // 10}", f"2026-03-{at % 28 + 1:02}", f"K{at}", str(at % 17 + 1), f"{at * 7919 % 99991 / 100:.2f}"]
        for at in range(count)
    ]


def changed(column, change):
    """Return a maker of CSV in which `change` is given each row's place and its cell of one column."""
    at = HEAD.index(column)
    return lambda rows: csv([[*row[:at], change(place, row[at]), *row[at + 1 :]] for place, row in enumerate(rows)])


def csv(rows, head=(HEAD,)):
    return files.delimited([*head, *rows]).encode()


def as_report(rows):
    """Each store under a heading and over its total, with a blank line after that."""
    lines = []
    for start in range(0, len(rows), 10):
        group = rows[start : start + 10]
        sums = sum(int(row[3]) for row in group), f"{sum(float(row[4]) for row in group):.2f}"
        lines += [[group[0][0], "", "", "", ""], *(["", *row[1:]] for row in group), ["Total", "", "", *sums], []]
    return csv(lines)


def by_days(rows):
    days = [f"2026-03-{day:02}" for day in range(1, 11)]
    lines = [[rows[at][0], rows[at][2], "1", *(row[4] for row in rows[at : at + 10])] for at in range(0, len(rows), 10)]
    return csv(lines, [["store", "sku", "qty", *days]])


def in_sheets(rows):
    return files.xlsx(*([HEAD, *rows[turn::10]] for turn in range(10)))


def written_as(kind):
    return lambda rows: kind([HEAD, *rows])


FILLED_DOWN = {"store": '{ type = "text", fill_down = true }'}
# What makes the file from the rows, the feed's settings, its columns that differ, and the usual number of rows.
CASES = {
    "Plain CSV": (csv, "", {}, TEXT_ROWS),
    "`header_rows = 0`": (partial(csv, head=()), "header_rows = 0", {}, TEXT_ROWS),
    "`fill_down`": (changed("store", lambda at, cell: "" if at % 10 else cell), "", FILLED_DOWN, TEXT_ROWS),
    "A heading, a total and a blank line for every ten rows": (as_report, "", FILLED_DOWN, TEXT_ROWS),
    "`across`, of ten days": (by_days, 'across = { date = "day", value = "amount" }', {}, TEXT_ROWS),
    "`unit`": (
        changed("qty", lambda _, cell: f"{cell} pcs"),
        "",
        {"qty": '{ type = "integer", unit = "pcs" }'},
        TEXT_ROWS,
    ),
    "`credit`": (
        changed("amount", lambda at, cell: f"{cell} {'CR' if at % 3 else 'DR'}"),
        "",
        {"amount": '{ type = "decimal", credit = "negative" }'},
        TEXT_ROWS,
    ),
    "Percentages": (
        changed("amount", lambda _, cell: f"{cell}%"),
        "",
        {"amount": '{ type = "decimal", percent = true }'},
        TEXT_ROWS,
    ),
    "Every amount rounded": (changed("amount", lambda _, cell: f"1{cell}34567"), "", {}, TEXT_ROWS),
    "Timestamps with a zone": (
        changed("day", lambda at, cell: f"{cell}T{at % 12 + 6:02}:{at % 60:02}:{at % 59:02}+01:00"),
        "",
        {"day": '"timestamp"'},
        TEXT_ROWS,
    ),
    "Timestamps such as `25/03/2026 9:30 PM`": (
        changed("day", lambda at, cell: f"{cell[8:]}/03/2026 {at % 12 + 1}:{at % 60:02} PM"),
        "",
        {"day": '"timestamp"'},
        TEXT_ROWS,
    ),
    "Booleans": (changed("qty", lambda at, _: ("Yes", "No")[at % 2]), "", {"qty": '"boolean"'}, TEXT_ROWS),
    "Fixed-width text": (written_as(files.fixed_width), "", {}, TEXT_ROWS),
    "HTML": (written_as(files.html), "", {}, WORKBOOK_ROWS),
    "XML Spreadsheet 2003": (written_as(files.xml_2003), "", {}, WORKBOOK_ROWS),
    '`sheet = "*"`, of ten sheets': (in_sheets, 'sheet = "*"', {}, WORKBOOK_ROWS),
}


def tenfold_files(bench):
    def checked(write, settings, columns, usual, times):
        count = usual * times // bench.shrink
        declared = "".join(f"{name} = {kind}\n" for name, kind in (COLUMNS | columns).items())
        (bench.work / "feeds.toml").write_text(f'[feeds.f]\nteam = "t"\n{settings}\n[feeds.f.columns]\n{declared}')
        (file := bench.work / "f_2026_03.csv").write_bytes(write(plain(count)))
        run = timed(*MUSTER, "check", file, "--json", "--feeds", bench.work)
        assert json.loads(run.output)["rows"] == count, run.output[:1000]
        return run.seconds

    cases = {f"{name}, {case[-1]:,} rows": partial(checked, *case) for name, case in CASES.items()}
    tenfold("`muster check`", *({name: case(times) for name, case in cases.items()} for times in (1, 10)))
