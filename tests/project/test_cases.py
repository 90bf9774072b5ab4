"""`muster test`: what binds with no data, and the cases."""

import pytest
from click.testing import CliRunner

from muster.cli.app import app
from muster.errors import MusterError
from muster.project.cases import Expected
from muster.project.comparison import differences
from tests import distributor, small

SOLD = "SELECT sku, sum(units) AS units, sum(units) / 3 AS third FROM sales GROUP BY sku"
SALES = small.feed("sales", 'tables = ["sold"]', 'checks = { returns = "warn" }')
SQL = {"sold.sql": SOLD, "returns.sql": "FROM sales WHERE units < 0"}
INPUT = {"sales_2013_01.csv": "sku,units\nA,3\nA,-1\nB,6\n"}


def muster(*arguments):
    return CliRunner().invoke(app, list(map(str, arguments)), catch_exceptions=False)


def run(tmp_path, case=None, files=None):
    for name, text in (case or {}).items():
        (path := tmp_path / "cases" / "one" / name).parent.mkdir(parents=True, exist_ok=True)
        path.write_text(text)
    return muster("test", "--feeds", small.project(tmp_path / "feeds", SALES, files=SQL | (files or {})))


def test_a_new_project_passes_its_case_until_a_figure_changes(tmp_path):
    muster("init", tmp_path)
    done = muster("test", "--feeds", tmp_path / "feeds")
    assert (done.exit_code, done.stdout) == (0, "ok      SQL and templates\nok      cases/one_month\n")

    sales = tmp_path / "cases" / "one_month" / "sales_2013_01.csv"
    sales.write_text(sales.read_text().replace("10.00,2.00", "10.00,3.00"))
    done = muster("test", "--feeds", tmp_path / "feeds")
    assert done.exit_code == 1
    assert [line.split()[:4] for line in done.stdout.splitlines() if "ROPE" in line] == [
        ["-", "ROPE", "3", "28"],
        ["+", "ROPE", "3", "27"],
    ]


@pytest.mark.heavy
def test_the_distributor_passes_its_case():
    done = muster("test", "--feeds", distributor.FEEDS)
    assert (done.exit_code, done.stdout.splitlines()[-1]) == (0, "ok      cases/two_months")


def test_a_case_expects_tables_checks_and_refusals(tmp_path):
    case = INPUT | {
        "sales_2013_02.csv": "sku,units\nA,many\n",
        "expected/sold_2013_01.csv": "third,sku\n2.0,B\n0.666667,A\n",
        "expected/returns_2013_01.csv": "sku,units\nA,-1\n",
        "expected/refused.txt": "sales_2013_02.csv: not a number\n",
    }
    assert run(tmp_path, case).exit_code == 0


@pytest.mark.parametrize(
    ("case", "told"),
    [
        ({}, "expects nothing"),
        ({"expected/returns_2013_01.csv": "sku\n"}, "+  A"),
        ({"expected/sould_2013_01.csv": "sku\n"}, "Did you mean 'sold'"),
        ({"expected/sales_2013_01.csv": "sku\n"}, "publishes sold"),
        ({"expected/sold_2013_02.csv": "sku\n"}, "No input is for 2013-02"),
        ({"expected/refused.txt": "sales_2013_01.csv"}, "no input of that name is refused"),
        ({"expected/sold_2013_01.csv": "sku\nA\nB\n", "sales_2013_02.csv": "sku\nA\n"}, "sales_2013_02.csv is refused"),
    ],
)
def test_a_case_fails_with_its_cause(tmp_path, case, told):
    done = run(tmp_path, INPUT | case)
    assert done.exit_code == 1
    assert told in done.stdout


@pytest.mark.parametrize(
    ("name", "text", "told"),
    [
        ("sold.sql", "SELECT unit FROM sales", "sold.sql: Binder Error"),
        ("returns.sql", "FROM sold WHERE price < 0", "returns.sql: Binder Error"),
        ("sales.html", "\n{% if %}", "sales.html, line 2"),
        ("sales.html", "{{ perod }}", "'perod' is undefined"),
        ("sales.html", '{% for _ in query("FROM sold") %}{{ query("SELECT unit FROM sold") }}{% endfor %}', '"unit"'),
        ("index.html", '{% if published %}{{ query("SELECT period, unit FROM sold") }}{% endif %}', '"unit"'),
        ("index.html", "{{ 1 | monney }}", "monney"),
    ],
)
def test_a_mistake_is_found_with_no_data(tmp_path, name, text, told):
    done = run(tmp_path, files={name: text})
    assert done.exit_code == 1
    assert told in done.stdout


def test_a_template_may_count_on_rows(tmp_path):
    assert run(tmp_path, files={"sales.html": '{{ query("FROM sold")[0].units + 1 }}'}).exit_code == 0


def test_a_repeated_row_counts_twice_and_null_is_not_zero():
    def compared(rows, *built):
        expected = Expected("sold", "sales", "2013-01", ["units"], rows)
        return differences(expected, {"units": "BIGINT"}, [{"units": one} for one in built])

    assert compared([["1.0"], [""]], None, "1") == ""
    assert compared([["1"]], "1", "1").endswith("+  1")
    assert "(null)" in compared([["0"]], None)
    with pytest.raises(MusterError, match="Write it as a number"):
        compared([["1,5"]], "1")


def test_preview_names_sql_that_cannot_bind_while_its_feed_waits(tmp_path, preview):
    feeds = small.feed("stock"), small.feed("sales", 'needs = ["stock"]', 'tables = ["sold"]')
    folder = small.project(tmp_path / "feeds", *feeds, files={"sold.sql": "SELECT price FROM sales, stock"})
    done = preview(INPUT, folder)
    assert done.exit_code == 1
    assert "Cannot be built: sold.sql: Binder Error" in done.stdout
