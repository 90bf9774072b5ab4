"""Parquet and JSON, which name their own columns and type their own values."""

import re
from pathlib import Path

import msgspec

from muster.config.feeds import Feed
from muster.engine import Database, exact_path, identifier, literal, parquet
from muster.errors import MusterError
from muster.intake import limits
from muster.intake.headers import header_of
from muster.intake.staging import TYPED
from muster.intake.table import Table, read_csv

NOT_JSON = "is not one whole JSON object"


def parquet_table(db: Database, path: Path, feed: Feed) -> Table:
    db.execute("SET TimeZone = 'UTC'")
    [(rows,)] = db.execute(f"SELECT num_rows FROM parquet_file_metadata({exact_path(path)})").fetchall()
    if rows > limits.PARQUET_ROWS:
        raise MusterError(f"The file has more rows than the limit of {limits.PARQUET_ROWS:,}. Split it.")
    columns = db.execute(f"DESCRIBE {parquet([path])}").fetchall()
    header = header_of([name for name, *_ in columns], feed)
    cells = [
        f"{_as_text(f'#{at + 1}', name, columns[at][1])} AS {identifier(name)}" for name, at in header.positions.items()
    ]
    return Table(f"SELECT {', '.join(cells)}, '' AS _rest, NULL::VARCHAR AS _fault {parquet([path])}", header, 1)


def _as_text(value: str, name: str, kind: str) -> str:
    if kind.endswith("]") or kind.startswith(("STRUCT", "MAP", "UNION")):
        raise MusterError(f"The column {name} holds lists or records, not single values. Export it as a plain column.")
    if kind in ("FLOAT", "DOUBLE"):
        return f"CASE WHEN NOT isnan({value}) THEN '{TYPED}' || {value} END"  # data frames write NaN for no value
    if kind.startswith(("DECIMAL", "DATE", "TIMESTAMP")):
        return f"'{TYPED}' || {value}"
    return f"decode({value})" if kind == "BLOB" else f"{value}::VARCHAR"


def is_json(start: str) -> bool:
    return bool(re.match(r'\s*(\[\s*)?\{\s*["}]|\s*\[\s*\]\s*$', start))


def json_objects(path: Path, start: str) -> str:
    """SQL for each `line`, and its `object` if it is one. An array's items count as its lines."""
    copy = path.with_name("lines.jsonl")
    if start.lstrip().startswith("["):
        if path.stat().st_size > limits.JSON_ARRAY_BYTES:
            raise MusterError(f"A JSON array may have {limits.JSON_ARRAY_BYTES // limits.MB} MB. Export JSON Lines.")
        try:
            items = msgspec.json.decode(path.read_text("utf-8-sig"), type=list[msgspec.Raw])
        except (msgspec.DecodeError, RecursionError) as error:
            raise MusterError(f"The JSON array is cut off or damaged ({error}). Export it again.") from None
        with copy.open("wb") as target:
            target.writelines(bytes(item).translate(None, b"\r\n") + b"\n" for item in items)
    else:
        with path.open(encoding="utf-8-sig") as source, copy.open("w", encoding="utf-8", newline="") as lines:
            while text := source.read(limits.MB):
                lines.write(text.replace("\x1f", "\ufffd"))
    scan = read_csv(copy, {"line": "VARCHAR"}, "delim = '\x1f', quote = '', escape = '', new_line = '\\n'")
    return f"SELECT line, CASE WHEN ltrim(line, ' \t') ^@ '{{' AND json_valid(line) THEN line END AS object FROM {scan}"


def json_keys(db: Database, objects: str) -> list[str]:
    """Of every line, as an optional key may first come late."""
    lists = f"SELECT DISTINCT json_keys(object) AS keys FROM ({objects})"
    found = db.execute(
        f"SELECT key FROM (SELECT unnest(keys) AS key, generate_subscripts(keys, 1) AS place FROM ({lists})) "
        f"GROUP BY key ORDER BY max(place), key LIMIT {limits.COLUMNS + 1}"
    )
    return [key for (key,) in found.fetchall()]


def json_pointers(keys: list[str]) -> str:
    return "[" + ", ".join(literal("/" + key.replace("~", "~0").replace("/", "~1")) for key in keys) + "]"


def json_table(db: Database, path: Path, start: str, feed: Feed) -> Table:
    objects = json_objects(path, start)
    header = header_of(json_keys(db, objects), feed)
    pointers = json_pointers([header.cells[position] for position in header.positions.values()])
    cells = [
        f"CASE WHEN found[{at}] ^@ '\"' THEN found[{at}]::JSON ->> '$' "
        f"WHEN contains(found[{at}], '.') THEN '{TYPED}' || found[{at}] "
        f"ELSE nullif(found[{at}], 'null') END AS {identifier(name)}"
        for at, name in enumerate(header.positions, 1)
    ]
    nested = " OR ".join(f"found[{at}] >= '{{' OR found[{at}] ^@ '['" for at in range(1, len(cells) + 1))
    return Table(
        f"""SELECT {", ".join(cells)}, coalesce(line, '') AS _rest,
                   CASE WHEN object IS NULL THEN '{NOT_JSON}'
                        WHEN {nested} THEN 'has a list or an object where one value belongs' END AS _fault
            FROM (SELECT *, json_extract(object, {pointers})::VARCHAR[] AS found FROM ({objects}))""",
        header,
        first_row=1,
    )
