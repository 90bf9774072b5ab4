"""The commands for a project and for the month-end, at a usual size and at ten times it."""

import shutil
from datetime import UTC, datetime

from benchmarks.measure import rest, tenfold, timed
from benchmarks.portal import PAGES, first_and_warm
from tests import months
from tests.portal import browser
from tests.running import MUSTER

TAKES_PARTS = """
[feeds.invoices]
team = "accounts"
parts = "any"
columns = { sku = "code", amount = "decimal" }
"""
LOOKS_BACK = """
[feeds.products]
team = "buying"
covers = "until replaced"
columns = { sku = "code", price = "decimal" }

[feeds.sales]
team = "sales"
needs = ["products"]
dated_by = "day"
tables = ["sold", "year_to_date"]
history = { sold = "year" }
checks = { priced = "warn" }
columns = { day = "date", sku = "code", units = "integer" }
"""
SQL = {
    "sold": "SELECT sku, sum(units) AS units FROM sales GROUP BY sku",
    "year_to_date": """SELECT sku, sum(units) AS units
                       FROM (SELECT sku, units FROM sold_history UNION ALL FROM sold) GROUP BY sku""",
    "priced": "FROM sold ANTI JOIN products USING (sku)",
}


def tenfold_project(bench):
    tenfold("With no stack", *(_on_a_project(bench, bench.work / str(times), times) for times in (1, 10)))


def tenfold_stack(bench):
    tenfold("On the embedded AWS, with 12 months", *(_on_a_stack(bench, times) for times in (1, 10)))


def _project(folder, text, sql=()):
    (feeds := folder / "feeds").mkdir(parents=True)
    (feeds / "feeds.toml").write_text(text)
    for name in sql:
        (feeds / f"{name}.sql").write_text(SQL[name])
    (files := folder / "files").mkdir()
    return feeds, files


def _write_history(files, periods, rows):
    """One file of all the periods' sales, and a list of products that lacks every other SKU."""
    skus = max(2, rows // 5)
    sales = (
        f"{period}-{at % 28 + 1:02},K{at % skus},{at % 7 + turn}\n"
        for turn, period in enumerate(periods)
        for at in range(rows)
    )
    (files / f"sales_{periods[0]}_to_{periods[-1]}.csv").write_text("day,sku,units\n" + "".join(sales))
    (files / "products.csv").write_text("sku,price\n" + "".join(f"K{at},1.50\n" for at in range(0, skus, 2)))


def _on_a_project(bench, work, times):
    seconds, year = {}, bench.periods(12)

    def preview(what, feeds, files):
        seconds[what] = timed(*MUSTER, "preview", files, "--out", files.with_name("out"), "--feeds", feeds).seconds

    feeds, files = _project(work / "parts", TAKES_PARTS)
    for number in range(max(2, 20 * times // bench.shrink)):
        (files / f"invoices_2026_03_n{number}.csv").write_text(f"sku,amount\nA,{number}.50\nB,2\n")
    preview("`preview` of 20 parts of one month", feeds, files)

    feeds, files = _project(work / "years", LOOKS_BACK, SQL)
    _write_history(files, bench.periods(12 * times), 1000)
    preview("`preview` of a file of 12 months, with history, reference data and a check", feeds, files)
    feeds, files = _project(work / "rows", LOOKS_BACK, SQL)
    _write_history(files, year, 50_000 * times // bench.shrink)
    preview("The same, with 50,000 rows a month", feeds, files)
    query = "SELECT period, sum(units) FROM year_to_date GROUP BY period"
    seconds["`sql --from` its results"] = timed(*MUSTER, "sql", query, "--from", files.with_name("out")).seconds

    for period in bench.periods(12 * times):
        months.write_month(work / "samples", period)
    seconds["`init --from` 36 small files"] = timed(*MUSTER, "init", work / "small", "--from", work / "samples").seconds
    month = bench.month(100_000 * times, f"month-{times}", bad_one_in=10**9)
    seconds["`init --from` a month of 100,000 rows"] = timed(*MUSTER, "init", work / "large", "--from", month).seconds

    shutil.copytree(months.ROOT / "feeds", work / "tested" / "feeds")
    for number in range(max(1, 3 * times // bench.shrink)):
        shutil.copytree(min((months.ROOT / "cases").glob("*/")), work / "tested" / "cases" / f"case_{number}")
    seconds["`test` of 3 cases"] = timed(*MUSTER, "test", cwd=work / "tested").seconds
    return seconds


def _on_a_stack(bench, times):
    seconds, periods, work = {}, bench.periods(12 * times), bench.work / str(times)
    every, period = f"{periods[0]}..{periods[-1]}", periods[1]
    for one in periods:
        months.write_month(work / "files", one)
    (correction := work / months.name("sales", period, "_v2")).write_text(months.sales(period, units=4))
    with browser.site(bench.feeds) as site:

        def run(what, *command, codes=(0,)):
            seconds[what] = timed(*MUSTER, *command, env=site.stack.env, codes=codes).seconds
            rest(site.stack)

        run("`upload --wait` of them all", "upload", work / "files", "--wait")
        before = datetime.now(UTC).isoformat()
        run("`status`", "status")
        run("`close` of them all", "close", every)
        run("`upload --wait` of a correction, which is held", "upload", correction, "--wait", codes=[3])
        run("`diff`", "diff", period)
        warm = [first_and_warm(site.client_of(who), path)[1] for who, paths in PAGES.items() for path in paths]
        seconds["The portal's slowest page, warm"] = max(warm)
        run("`approve --wait`", "approve", period, "--wait")
        run("`reopen` of them all", "reopen", every)
        run("`withdraw --wait`", "withdraw", correction.name, "--wait")
        run("`sql`, a total by period", "sql", "SELECT period, sum(revenue) FROM sales_by_sku GROUP BY period")
        run("`pull`", "pull", work / "now")
        run("`pull --as-of`", "pull", work / "then", "--as-of", before)
        run("`erase --yes`", "erase", correction.name, "--yes")
    return seconds
