"""Finds the results that a program has stored for formulas that it could not calculate."""

from muster.intake.formats.workbook.display import Display


class Results:
    """The stored results of a sheet's formulas. Rows count from 1, columns from 0."""

    def __init__(self) -> None:
        self._empty: dict[int, list[int]] = {}  # by column, the rows whose formula gives 0 or nothing
        self._calculated: set[int] = set()  # the columns in which some formula gives anything else

    def add(self, row: int, column: int, result: object) -> None:
        if result in ("", "0", "0.0", 0):
            self._empty.setdefault(column, []).append(row)
        else:
            self._calculated.add(column)

    def distrust_placeholders(self, display: Display) -> None:
        """A program that cannot calculate writes 0 or nothing for every result. One real result clears its column."""
        for column in self._empty.keys() - self._calculated:
            for row in self._empty[column]:
                display.uncalculated.setdefault(row, []).append(column)
