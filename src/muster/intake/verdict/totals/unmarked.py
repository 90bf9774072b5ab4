"""Finds rows that read as data, and yet are most likely totals. As nothing says so, they refuse the file.

They are known by figures that are exact sums, with more digits than chance would match.
"""

import math
from collections.abc import Collection, Iterable, Mapping, Sequence, Set
from decimal import Decimal
from itertools import product

from muster.engine import identifier
from muster.intake.relations import integers
from muster.intake.verdict.scan import Block, Scan
from muster.intake.verdict.totals.edges import CleanRow, Edges
from muster.intake.verdict.totals.kinds import is_filler, is_flow, is_kept

_DIGITS_OF_SUBTOTALS = 2.5  # that two or more must match between them
_DIGITS_OF_NAMED_SUBTOTALS = 4
_DIGITS_OF_A_NAMED_ROW = 3.5
_DIGITS_OF_A_RECORD = 5
_MOST_ALIKE = 2  # a header and a trailer; more rows with one figure have a usual price
_MOST_BELOW_A_TOTAL = 10  # more rows than this are a section of their own


class _Sums(dict[str, Decimal]):
    """The sum of each column."""

    def __missing__(self, name: str) -> Decimal:
        return Decimal(0)

    def add(self, figures: Mapping[str, Decimal]) -> None:
        for name, value in figures.items():
            self[name] += value

    def are_those_of(self, row: CleanRow) -> bool:
        return bool(row.figures) and all(value == self[name] for name, value in row.figures.items())


class _Group:
    def __init__(self, rows: Iterable[CleanRow] = ()) -> None:
        self.rows, self.sums = list[CleanRow](), _Sums()
        for row in rows:
            self.add(row)

    def add(self, row: CleanRow) -> None:
        self.rows.append(row)
        self.sums.add(row.figures)

    @property
    def has_both_signs(self) -> bool:
        """Such rows often cancel out, as a journal's do, and so match by chance."""
        return any({row.figures.get(name, Decimal(0)).compare(0) for row in self.rows} >= {-1, 1} for name in self.sums)


def subtotals(scan: Scan, edges: Edges) -> list[int]:
    """Return rows that each add up a group: that above them, or else that below.

    They have no label of their own, or else nothing but one name, as in a pivot table's compact form.
    """
    for are_named, rows in product((False, True), (edges.first, edges.last[::-1])):
        if found := _closing_groups(scan, rows, are_named):
            return found
    return []


def _closing_groups(scan: Scan, rows: Sequence[CleanRow], are_named: bool) -> list[int]:
    """Return the rows that add up those since the one before, if most rows are in such groups."""
    found, digits, closed = list[int](), list[float](), 0
    levels = [_Group()]  # the rows that are not yet added up, then the subtotals that are not, and so on
    for at, row in enumerate(rows):
        depth = next((depth for depth, group in enumerate(levels) if group.rows), 0)
        group = levels[depth]
        is_sum = bool(group.rows) and group.sums.are_those_of(row) and not _is_kept(scan, row)
        if is_sum and (_has_only_a_name(scan, row) if are_named else not _own_labels(row, rows[at - 1])):
            found.append(row.ordinal)
            if len(group.rows) > 1 and not (are_named and group.has_both_signs):
                digits.append(_digits_matched(row, group.rows))
            closed, levels[depth] = at + 1, _Group()
            if depth + 1 == len(levels):
                levels.append(_Group())
            levels[depth + 1].add(row)
        else:
            levels[0].add(row)
    needed = _DIGITS_OF_NAMED_SUBTOTALS if are_named else _DIGITS_OF_SUBTOTALS
    return found if len(digits) > 1 and sum(digits) >= needed and closed * 2 > len(rows) else []


def grand_total(
    scan: Scan, block: Block, edges: Edges, counts: str, totals: Set[int], has_total_of_all: bool
) -> list[int]:
    """Return the last or first row if it adds up all the others under an unknown word, with one that repeats it.

    `totals` are left out. A first row that the total of all rows has counted is data.
    """
    first, last = ([row for row in rows if row.ordinal not in totals] for rows in (edges.first, edges.last[::-1]))
    ends = [last] if last and last[0].ordinal > max(totals, default=0) else []
    ends += [first] if first and not has_total_of_all else []
    for row, *rest in ends:
        alike = {other.ordinal for other in (*first, *last) if other.figures == row.figures}
        nearby = _Group(other for other in rest if other.ordinal not in alike)
        if len(alike) <= _MOST_ALIKE and _could_add_up(scan, row, nearby):
            sums = nearby.sums if edges.is_whole else _sums_without(scan, block, row.figures, counts, totals | alike)
            if sums.are_those_of(row):
                return sorted(alike)
    return []


def _could_add_up(scan: Scan, row: CleanRow, nearby: _Group) -> bool:
    """Say whether a row could be the total of these rows and more, and a match would be beyond chance."""
    if len(nearby.rows) < 3 or any(abs(value) < abs(nearby.sums[name]) for name, value in row.figures.items()):
        return False  # as nearly always, which spares reading every row again
    if _is_a_payment(scan, row) or _is_kept(scan, row):
        return False
    return _digits_matched(row, nearby.rows) >= _digits_needed(scan, row, nearby.rows[0])


def _sums_without(scan: Scan, block: Block, names: Collection[str], counts: str, ordinals: Collection[int]) -> _Sums:
    added = ", ".join(f"sum({identifier(name)}) AS {identifier(name)}" for name in names)
    others = f"{block.holds()} AND {counts} AND _aside IS NULL AND _ordinal NOT IN {integers(at=list(ordinals))}"
    pieces = scan.pieces.gathered(f"SELECT {added} FROM {scan.rows} WHERE {others}", block.ends())
    [found] = scan.db.execute(f"SELECT coalesce(sum(COLUMNS(*)), 0) FROM {pieces}").fetchall()
    return _Sums(zip(names, found, strict=True))


def below_total(scan: Scan, edges: Edges, total: int, totals: Collection[int]) -> list[int]:
    """Return the few rows under the `total` of all rows, if each has one label and no date, as "Variance,3" has."""
    below = [row for row in edges.last if row.ordinal > total and row.ordinal not in totals]
    if len(below) > _MOST_BELOW_A_TOTAL or not all(_has_only_a_name(scan, row) for row in below):
        return []
    return [row.ordinal for row in below if row.figures and not _is_kept(scan, row)]


def _has_only_a_name(scan: Scan, row: CleanRow) -> bool:
    """Say whether a row has one label, and no other label or date."""
    return [scan.columns[name].is_label for name, value in row.described.items() if value] == [True]


def _own_labels(row: CleanRow, before: CleanRow) -> list[str]:
    """Return the columns in which a row has a label or date that names something else than the row before it does."""
    return [
        name
        for name, value in row.described.items()
        if value and value != before.described[name] and not is_filler(value)
    ]


def _digits_needed(scan: Scan, row: CleanRow, neighbour: CleanRow) -> float:
    """A row with two labels of its own looks more like a record, though a trailer such as "999,Batch" has them too."""
    own_labels = [name for name in _own_labels(row, neighbour) if scan.columns[name].is_label]
    return _DIGITS_OF_A_RECORD if len(own_labels) > 1 else _DIGITS_OF_A_NAMED_ROW


def _is_a_payment(scan: Scan, row: CleanRow) -> bool:
    """Say whether a row is dated and says that it is a payment or the like, which may well settle all the others."""
    labels = [value for name, value in row.described.items() if value and scan.columns[name].is_label]
    is_dated = any(value for name, value in row.described.items() if scan.columns[name].is_dated)
    return is_dated and any(map(is_flow, labels))


def _is_kept(scan: Scan, row: CleanRow) -> bool:
    return any(label and is_kept(label, scan.feed.keep_rows) for label in row.described.values())


def _digits_matched(row: CleanRow, rows: Sequence[CleanRow]) -> float:
    """Measure how unlikely a match is by chance. 24.68 after 12.34 and 12.34 is only 2 after 1 and 1."""
    digits = 0.0
    for name, value in row.figures.items():
        terms = [int(term.scaleb(18)) for one in rows if (term := one.figures.get(name))]
        if value and len(terms) > 1:
            digits += max(0, math.log10(abs(int(value.scaleb(18))) / math.gcd(*terms)))
    return digits
