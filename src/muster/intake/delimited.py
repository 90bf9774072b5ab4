"""CSV and its kin: finds the dialect and header, and offers the cheapest scan that may work."""

import re
from collections import Counter
from collections.abc import Iterator
from functools import partial
from itertools import islice
from mmap import ACCESS_READ, mmap
from pathlib import Path
from typing import NamedTuple

from muster.config.feeds import Feed
from muster.engine import literal
from muster.errors import MusterError
from muster.intake import limits
from muster.intake.headers import Header, Search, may_be_empty
from muster.intake.records import Dialect, records
from muster.intake.staging import stage
from muster.intake.table import Table, named_cells, read_csv, staged, text_columns

TOO_FEW = "has fewer cells than the header"
TOO_MANY = "has more cells than the header"
DELIMITERS = ",;\t|~^:¦\x1f\x01 "
_LINE_END = "\r\n|\r|\n"
_WINDOW = 4 * limits.MB


class _Widths(NamedTuple):
    least: int
    header: int
    most: int

    def fault(self, columns: int) -> str:
        """SQL over c0, c1…, which are null past the end of the row."""
        extra = [f"trim(c{position}) <> ''" for position in range(self.header, self.most)]
        extra += [f"c{self.most} IS NOT NULL"] if columns > self.most else []
        return (
            f"CASE WHEN c{self.least - 1} IS NULL THEN '{TOO_FEW}' "
            f"WHEN {' OR '.join(extra) or 'false'} THEN '{TOO_MANY}' END"
        )


def tables(path: Path, start: str, feed: Feed) -> Iterator[Table]:
    """The same table, by ever slower means. The caller takes the next when DuckDB rejects one."""
    dialect, header = _find_header(path, start, feed)
    head = list(islice(records(path, dialect), header.row + limits.SAMPLE_ROWS))
    widths = _widths(header, [cells for _, _, cells in head[header.row :]], feed)
    spans_lines = [row for row, _, cells in head if "\n" in (text := "".join(cells)) or "\r" in text]
    simple_top = min(spans_lines, default=header.row + 1) > header.row and not any(fault for _, fault, _ in head)
    if simple_top and dialect.delimiter != " " and len(header.cells) > 1 and _skips_alike(start, header, dialect):
        options = (
            f"delim = {literal(dialect.delimiter)}, quote = {literal(dialect.quote)}, "
            f"escape = {literal(dialect.quote)}, skip = {header.row}"
        )
        # Padding lets ragged rows through to be numbered, but DuckDB cannot do it in parallel across quoted newlines.
        # Its serial reader can, but drops all that follows a quote that is never closed, and says nothing.
        for padded in (False,) if spans_lines else (True, False):
            columns = widths.most + padded
            source = read_csv(path, text_columns(columns), f"{options}, null_padding = {padded}")
            sql = f"SELECT {named_cells(header, columns)}, {widths.fault(columns)} AS _fault FROM {source}"
            yield Table(sql, header, header.row + 1, partial(_blank_lines, path, dialect, header.row))
    copy, columns = path.with_name("staged.csv"), widths.most + 1
    stage(copy, islice(records(path, dialect), header.row, None), columns)
    yield staged(copy, header, columns, widths.fault(columns))


def declared_delimiter(start: str) -> str | None:
    found = re.match(r'"?sep=([^"\r\n])"?[,;\t]*[\r\n]', start, re.IGNORECASE)
    return found[1] if found else None


def _find_header(path: Path, start: str, feed: Feed) -> tuple[Dialect, Header]:
    search, found = Search(feed), []
    for delimiter in declared_delimiter(start) or [mark for mark in DELIMITERS if mark in start or mark == ","]:
        if header := search.find(cells for _, _, cells in records(path, Dialect(delimiter))):
            found.append((Dialect(delimiter), header))
            if len(header.positions) > 1:
                break
    if not found:
        if "\0" in start:
            raise MusterError(
                "The file is not text, or is UTF-16 with no byte-order mark. "
                'Save it as "CSV UTF-8", or set the feed\'s `encoding`, such as encoding = "utf-16-le".'
            )
        raise search.refusal()
    dialect, header = max(found, key=lambda pair: len(pair[1].positions))
    if all(re.fullmatch(r"'.+'", header.cells[position].strip()) for position in header.positions.values()):
        dialect = Dialect(dialect.delimiter, "'")
        header = search.find(cells for _, _, cells in records(path, dialect)) or header
    return dialect, header


def _skips_alike(start: str, header: Header, dialect: Dialect) -> bool:
    """Whether DuckDB will skip the same lines above the rows as were counted here.

    It counts only the kind of line end that it meets first, and would skip rows in search of more.
    """
    *top, _ = re.split(f"({_LINE_END})", start, maxsplit=header.row)
    lines, ends = top[::2], set(top[1::2])
    return len(lines) == header.row and len(ends) == 1 and all(line.count(dialect.quote) % 2 == 0 for line in lines)


def _widths(header: Header, sample: list[list[str]], feed: Feed) -> _Widths:
    """A row of another width may have had its cells shifted, unless that width is the habit of the whole export."""
    rows = [cells for cells in sample if sum(1 for cell in cells if cell) > 1]
    least = max(position for position, cell in enumerate(header.cells, 1) if cell.strip())
    most = len(header.cells)
    for width, count in Counter(map(len, rows)).most_common(1):
        if count * 3 > len(rows) * 2:
            most = max(most, min(width, limits.COLUMNS))
    needed = 1 + max((at for name, at in header.positions.items() if not may_be_empty(feed.columns[name])), default=0)
    if sum(needed <= len(cells) < least for cells in rows) > 1 and all(cells[-1] for cells in rows):
        least = needed  # this export leaves off empty cells at the end of a row
    return _Widths(least, len(header.cells), most)


def _blank_lines(path: Path, dialect: Dialect, header_row: int) -> list[int]:
    if not _has_blank_line(path, header_row):
        return []
    blank = (row for row, _, cells in records(path, dialect) if not cells and row > header_row)
    return [row - header_row - 1 - before for before, row in enumerate(blank)]


def _has_blank_line(path: Path, header_row: int) -> bool:
    """Looks between the header and the last row only, and copies nothing. DuckDB has refused mixed line ends."""
    with path.open("rb") as file:
        *_, header_end = islice(re.finditer(_LINE_END.encode(), file.read(limits.MB)), header_row)
        start, blank = header_end.start(), header_end[0][-1:] + header_end[0][:1]
        end = file.seek(max(0, path.stat().st_size - limits.MB)) + len(file.read().rstrip(b"\r\n"))
        for offset in range(0, end, _WINDOW):
            with mmap(file.fileno(), min(_WINDOW + 1, end - offset), access=ACCESS_READ, offset=offset) as window:
                if window.find(blank, max(0, start - offset)) >= 0:
                    return True
    return False
