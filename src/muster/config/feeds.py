"""What feeds.toml declares."""

from __future__ import annotations

from datetime import datetime, time, timedelta
from pathlib import Path
from typing import Annotated, Literal
from zoneinfo import ZoneInfo

from msgspec import Meta, Struct

from muster.config.periods import Kind, Period
from muster.digest import digest

ColumnType = Literal["text", "code", "integer", "decimal", "date"]


class Column(Struct, frozen=True, forbid_unknown_fields=True, omit_defaults=True):
    type: ColumnType
    aliases: tuple[str, ...] = ()
    optional: bool = False
    default: str | int | float | None = None
    null_if: tuple[str, ...] = ()
    pad: Annotated[int, Meta(ge=1, le=100)] | None = None


class Feed(Struct, frozen=True, forbid_unknown_fields=True, omit_defaults=True):
    name: str
    team: str
    columns: dict[str, Column]
    needs: tuple[str, ...] = ()
    uses: tuple[str, ...] = ()
    pipeline: str | None = None
    tables: tuple[str, ...] = ()
    due: str | None = None
    parts: tuple[str, ...] = ()
    pattern: str | None = None
    dated_by: str | None = None
    tolerate: str = "0%"
    outside_period: Literal["refuse", "keep", "skip"] = "refuse"
    key: tuple[str, ...] = ()
    encoding: str = "utf-8"
    decimal: Literal[".", ","] | None = None
    date_format: str | None = None
    sheet: str | None = None

    @property
    def published_tables(self) -> tuple[str, ...]:
        """A feed with neither tables nor a pipeline publishes its clean rows under its own name."""
        return self.tables if self.tables or self.pipeline else (self.name,)

    @property
    def reading(self) -> str:
        """A hash of every setting that decides which rows a file gives."""
        rules = self.dated_by, self.tolerate, self.outside_period, self.key
        return digest(self.columns, rules, self.encoding, self.decimal, self.date_format, self.sheet)


class ForecastSettings(Struct, frozen=True, forbid_unknown_fields=True):
    table: str
    key: str
    value: str
    watch: tuple[str, ...] = ()  # more columns whose totals can mark a period as suspect
    exclude: tuple[str, ...] = ()


class Project(Struct, frozen=True, eq=False):
    folder: Path
    timezone: str
    period: Kind
    feeds: dict[str, Feed]  # each after the feeds it depends on
    sql: dict[str, str]  # by file name, less ".sql"
    definitions: dict[str, str]  # per feed, a hash of all that shapes its result
    templates: dict[str, str] = {}  # by file name, less ".html"
    pages: dict[str, str] = {}  # the feeds that have a report, and its name under a build's reports/
    forecast: ForecastSettings | None = None

    def upstream(self, name: str) -> list[str]:
        """The feeds that this one depends on, directly or not, in build order."""
        found = {name}
        for feed in reversed(self.feeds.values()):
            if feed.name in found:
                found.update(feed.needs, feed.uses)
        return [other for other in self.feeds if other in found and other != name]

    def is_upstream_table(self, table: str, feed: str) -> bool:
        return any(table in other.tables for other in self.feeds.values() if other.name != feed)

    def deadline(self, feed: Feed, period: Period) -> datetime | None:
        if feed.due is None:
            return None
        count, unit = feed.due.split()
        end = datetime.combine((period + 1).first, time(), ZoneInfo(self.timezone))
        return end + timedelta(**{unit.rstrip("s") + "s": int(count)})
