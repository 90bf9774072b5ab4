"""What every format is turned into: a relation of text cells."""

from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

from muster.engine import exact_path, identifier, literal
from muster.intake import limits
from muster.intake.headers import Header
from muster.intake.staging import ABSENT


@dataclass(frozen=True)
class Table:
    """`sql` selects, in file order and all as text:

    - one column for each declared column in `header.positions`, under its declared name;
    - one or more whose names start with `_rest`, for the row's other cells, which only a suspect's evidence reads;
    - `_fault`, null unless the row as a whole is broken;
    - `_row`, a BIGINT, if `first_row` is None.

    Numbering rows in the scan would make it serial. So otherwise the n-th record, from 0, is row `first_row + n`,
    plus one for each entry of `gaps()` that is at most n: the blank lines that the scan passed over.
    """

    sql: str
    header: Header
    first_row: int | None = None
    gaps: Callable[[], list[int]] = list


def read_csv(path: Path, columns: dict[str, str], options: str) -> str:
    types = ", ".join(f"{name}: '{kind}'" for name, kind in columns.items())
    return (
        f"read_csv({exact_path(path)}, columns = {{{types}}}, auto_detect = false, header = false, strict_mode = true, "
        f"hive_partitioning = false, compression = 'none', nullstr = {literal(ABSENT)}, "
        f"max_line_size = {4 * limits.LINE_CHARACTERS + limits.MB}, buffer_size = {8 * limits.MB}, {options})"
    )


def text_columns(width: int) -> dict[str, str]:
    return {f"c{position}": "VARCHAR" for position in range(width)}


def named_cells(header: Header, width: int) -> str:
    """The select list that turns c0, c1… into the declared columns and `_rest`."""
    taken = set(header.positions.values())
    others = [f"c{position} AS _rest{position}" for position in range(width) if position not in taken]
    cells = [f"c{position} AS {identifier(name)}" for name, position in header.positions.items()]
    return ", ".join(cells + (others or ["'' AS _rest"]))


def staged(path: Path, header: Header, width: int, fault: str = "NULL") -> Table:
    columns = {"_row": "BIGINT", "fault": "VARCHAR", **text_columns(width)}
    source = read_csv(path, columns, "delim = ',', quote = '\"', escape = '\"', new_line = '\\n'")
    return Table(f"SELECT {named_cells(header, width)}, coalesce(fault, {fault}) AS _fault, _row FROM {source}", header)
