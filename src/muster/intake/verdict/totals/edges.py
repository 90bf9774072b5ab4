"""The first and last clean rows of a block, in which totals are sought that no word or gap has marked."""

from decimal import Decimal
from typing import NamedTuple

from muster.engine import identifier
from muster.intake.verdict.scan import Block, Scan

FIRST_ROWS, LAST_ROWS = 300, 200


class CleanRow(NamedTuple):
    ordinal: int
    described: dict[str, str | None]  # its labels and dates, as text
    figures: dict[str, Decimal]  # the numbers that it has


class Edges(NamedTuple):
    first: list[CleanRow]
    last: list[CleanRow]  # which may be some of the same
    is_whole: bool  # the first are all that there are


def edges_of(scan: Scan, block: Block, counts: str) -> Edges:
    """Read the rows at both ends that pass the SQL test `counts`. A table with no numbers has no use for them."""
    described = [name for name, column in scan.columns.items() if not column.is_number]
    numbers = [name for name, column in scan.columns.items() if column.is_number]
    start = block._replace(stop=min(block.stop, block.start + FIRST_ROWS * block.step))
    if not numbers:
        return Edges([], [], False)
    values = ", ".join([*(f"{identifier(name)}::TEXT" for name in described), *map(identifier, numbers)])
    ends = {start.holds(): start.ends()} | ({} if start == block else {block.holds(LAST_ROWS): block.ends(LAST_ROWS)})
    selects = [
        f"SELECT _ordinal, {values} FROM {scan.rows} WHERE {test} AND {counts} AND _aside IS NULL" for test in ends
    ]
    found = scan.db.execute(
        f"FROM {scan.pieces.gathered(' UNION ALL '.join(selects), ' UNION ALL '.join(ends.values()))}"
    )
    rows = [
        CleanRow(
            ordinal,
            dict(zip(described, own, strict=False)),
            {
                name: Decimal(value)
                for name, value in zip(numbers, own[len(described) :], strict=True)
                if value is not None
            },
        )
        for ordinal, *own in sorted(set(found.fetchall()))
    ]
    first = [row for row in rows if row.ordinal < start.stop]
    last = rows if start == block else [row for row in rows if row.ordinal >= block.stop - LAST_ROWS * block.step]
    return Edges(first, last, start == block)
