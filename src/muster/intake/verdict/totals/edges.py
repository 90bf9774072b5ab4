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
    if not numbers:
        return Edges([], [], False)
    first_stop = min(block.stop, block.start + FIRST_ROWS * block.step)
    last_start = block.stop - LAST_ROWS * block.step
    parts = [block._replace(stop=first_stop)]
    if first_stop < block.stop:  # each part starts in the block's lane, and the two do not overlap
        parts.append(block._replace(start=max(first_stop, last_start + block.start % block.step)))

    values = ", ".join([*(f"{identifier(name)}::TEXT" for name in described), *map(identifier, numbers)])
    clean = f"SELECT _ordinal, {values} FROM {scan.rows} WHERE {counts} AND _aside IS NULL"
    select = " UNION ALL ".join(f"{clean} AND {part.holds()}" for part in parts)
    found = scan.pieces.gathered(select, " UNION ALL ".join(part.ends() for part in parts))
    rows = []
    for ordinal, *own in sorted(scan.db.execute(f"FROM {found}").fetchall()):
        figures = zip(numbers, own[len(described) :], strict=True)
        given = {name: Decimal(value) for name, value in figures if value is not None}
        rows.append(CleanRow(ordinal, dict(zip(described, own, strict=False)), given))
    if first_stop == block.stop:
        return Edges(rows, rows, True)
    first, last = [row for row in rows if row.ordinal < first_stop], [row for row in rows if row.ordinal >= last_start]
    return Edges(first, last, False)
