"""What the labels and dates of a row that could be a total say about it."""

import re

from muster.intake.verdict.scan import Scan
from muster.intake.verdict.totals import kinds
from muster.intake.verdict.totals.kinds import Kind
from muster.intake.verdict.totals.sums import Candidate, Values

_BALANCE = re.compile(r"(?i)balance|forward|saldo|solde")
_NEARBY_CELLS = 50


class Row:
    """A candidate, between the rows of data before and after it."""

    def __init__(self, scan: Scan, candidate: Candidate, before: Values | None, after: Values | None) -> None:
        self._scan, self.candidate, self._before = scan, candidate, before
        self._neighbours = [values for values in (before, after) if values]
        self._cells = candidate.cells[: scan.table.width]
        self._mentions = [cell for cell in self._cells if cell and kinds.mentions_total(cell)]
        # Its labels and dates, but none that a default or `fill_down` gave it.
        self._written = {
            name: candidate.values[name] if not self._cells or self._cells[position] else None
            for name, position in scan.table.header.positions.items()
            if not scan.columns[name].is_number
        }
        context = [value for values in self._neighbours for value in values.values()]
        context += scan.table.header.cells[:_NEARBY_CELLS]
        context += [cell for cell in self._cells[:_NEARBY_CELLS] if cell not in self._mentions]
        found = [(kinds.kind_of(label, context), label) for label in self._mentions]
        self.kind, self.label = min(found, default=(Kind.NONE, ""))

    @property
    def is_kept(self) -> bool:
        """Whether `keep_rows` says that its labels are names."""
        keep_rows = self._scan.feed.keep_rows
        if self._mentions:
            return all(kinds.is_kept(label, keep_rows) for label in self._mentions)
        return any(label and kinds.is_kept(label, keep_rows) for label in self._written.values())

    @property
    def lacking(self) -> list[str]:
        """The labels and dates that the row before it has, and it has not."""
        return [name for name, value in self._written.items() if not value and self._before and self._before[name]]

    @property
    def has_date(self) -> bool:
        return any(value and self._scan.columns[name].is_dated for name, value in self._written.items())

    @property
    def is_bare(self) -> bool:
        positions = self._scan.table.header.positions
        return bool(self._cells) and not self.label and not any(self._cells[positions[name]] for name in self._written)

    @property
    def is_worded(self) -> bool:
        """Whether it is a line such as "Opening balance,,100": undated, and led by words where no row has such."""
        if self.candidate.is_valid or self.has_date:
            return False
        columns, positions = self._scan.columns, self._scan.table.header.positions
        position, first = next(((at, cell) for at, cell in enumerate(self._cells) if cell), (0, ""))
        has_failed = any(at == position and not self.candidate.values[name] for name, at in positions.items())
        needs_date = any(columns[name].is_dated and not columns[name].may_be_empty for name in positions)
        if _BALANCE.search(first):
            return has_failed or needs_date
        is_footer = self.candidate.at_end and bool(self._before) and bool(re.match(r"[^\W\d_]{3}", first))
        return is_footer and ((has_failed and len(self.lacking) > 1) or (" " in first and position == 0 and needs_date))

    def has_identity(self, besides: list[str]) -> bool:
        """Say whether it has a label of its own, such as an order number, in another column than these."""
        return not kinds.is_never_a_name(self.label) and any(
            value
            and all(values[name] != value for values in self._neighbours)
            and self._scan.columns[name].is_label
            and name not in besides
            and not kinds.is_filler(value)
            for name, value in self._written.items()
        )
