"""Refuses a table whose amounts have their CR and DR in a column that has no heading, and so cannot be read."""

from muster.config.feeds import Feed
from muster.engine import Database
from muster.intake.formats.cell_table import CellTable, cell_at
from muster.intake.types.cells import is_blank, matches
from muster.intake.wording import refused


def refuse_unread_sides(db: Database, sample: str, table: CellTable, feed: Feed) -> None:
    header = table.header
    for name, position in header.positions.items():
        if not feed.columns[name].is_number or position + 1 not in header.unread or header.cells[position + 1].strip():
            continue
        cell = cell_at(position + 1)
        is_side = matches(cell, r"(?i) *(?:CR|DR)\.? *")
        if db.execute(f"SELECT bool_and({is_side}) FROM ({sample}) WHERE NOT {is_blank(cell)}").fetchall()[0][0]:
            raise refused(
                f"The column after {name} has CR or DR and no heading, so credits would be taken for debits. "
                f"Write {name} with a minus or without, and remove that column.",
                f"Or declare a column with `position = {position + 2}`, and have the SQL give {name} its sign.",
            )
