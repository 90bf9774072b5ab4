"""A row's number, and the rows that a total adds up, are known by its place. DuckDB keeps that only in some plans."""

import pytest

from tests.intake.files import FORMATS, read

REGIONS = ["North", "South", "East", "West", "Centre", "Alps", "Coast", "Isles", "Delta"]
COLUMNS = "id:code region:text amount:integer"
ROWS = [[f"A{at}", REGIONS[at % len(REGIONS)], str(at % 71)] for at in range(40_000)]


@pytest.mark.parametrize(("form", "first"), [("csv", 2), ("jsonl", 1)])
def test_a_long_file_with_several_usual_labels_keeps_its_order_and_row_numbers(form, first):
    places = range(7, len(ROWS), 997)
    rows = [[*row[:2], f"x{at}"] if at in places else row for at, row in enumerate(ROWS)]
    verdict, loaded = read(FORMATS[form]([["id", "region", "amount"], *rows]), COLUMNS, tolerate="1%")
    assert [(one.row, one.value) for one in verdict.problems] == [(at + first, f"x{at}") for at in places]
    assert loaded == [",".join(row) for at, row in enumerate(ROWS) if at not in places]
