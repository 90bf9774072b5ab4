"""Tells from all the rows that have one label whether it is a name, such as a grade of "Average" or a flag of "*"."""

from collections import Counter
from collections.abc import Iterable
from decimal import Decimal

from muster.intake.verdict.totals.kinds import Kind
from muster.intake.verdict.totals.rules import Evidence

_MAY_BE_NAMES = (Kind.AVERAGE, Kind.LOOSE, Kind.ENDING, Kind.MENTION)
_TELLING_DIGITS = 3  # of a figure that seldom adds up by chance


class Recurring:
    def __init__(self) -> None:
        self._fits, self._telling_fits, self._misses = Counter[str](), Counter[str](), Counter[str]()

    def note(self, label: str, row: Evidence, figures: Iterable[Decimal]) -> None:
        if row.kind not in _MAY_BE_NAMES or not row.is_valid or row.lacks_value:
            return
        is_a_grade = row.kind is Kind.AVERAGE and row.could_be_a_name and row.fit.telling < 2
        if is_a_grade or not row.fit.adds_up:
            self._misses[label] += 1
            return
        self._fits[label] += 1
        digits = sum(len(figure.normalize().as_tuple().digits) for figure in figures if figure)
        self._telling_fits[label] += row.sums_several and digits >= _TELLING_DIGITS

    def names(self) -> set[str]:
        """Return the labels of which a third of the rows or more do not add up, and the others may do so by chance."""
        return {
            label
            for label, misses in self._misses.items()
            if misses > 1 and misses * 2 > self._fits[label] and self._telling_fits[label] * 10 < misses
        }
