"""Takes gzip and zip off a file, within the limits on its size."""

import gzip
import lzma
import re
import zipfile
import zlib
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import IO

from muster.errors import MusterError
from muster.intake import limits
from muster.intake.wording import SAVE_AS

_DOCUMENTATION = re.compile(
    r"(?:read[ _-]?me|liesmich|lisez[ _-]?moi|leame|leesmij|licen[cs]e)(?:[ _.-].*)?|"
    r"(?:manifest|metadata|checksums?|schema)\.(?:json|xml|txt|ya?ml)|"
    r"(?:notes?|about|info)\.txt|(?:codebook|(?:data[ _-]?)?dictionary)\.\w+|"
    r".*[ _.-]readme\.\w+|.*\.(?:pdf|md|docx?|rtf|png|jpe?g|md5|sha\d+|sig|asc|log|xsd|ini)"
)
_TABLE_OF_LICENCES = re.compile(r"licen[cs]e.*\.(?:csv|tsv|xls[xmb]?|ods|parquet|jsonl?)")
_LONGEST_PROSE = 100_000  # bytes
_GZIP = b"\x1f\x8b"
_ZIP = (b"PK\x03\x04", b"PK\x05\x06")


def unpack(source: Path, scratch: Path) -> Path:
    """Return the table's bytes, under a name in `scratch` that is safe to give to any reader."""
    size = source.stat().st_size
    if size > limits.FILE_BYTES:
        raise MusterError(f"The file is larger than the limit of {limits.FILE_BYTES // limits.MB:,} MB. Split it.")
    room = min(limits.FILE_BYTES, max(limits.FREE_EXPANSION, size * limits.EXPANSION))
    path = scratch / "source"
    path.symlink_to(source.resolve())
    for depth in range(3):
        with path.open("rb") as file:
            start = file.read(16)
        inner = scratch / f"unpacked{depth}"
        if start.startswith(_GZIP):
            with _archive_errors(), gzip.open(path) as packed:
                _copy(packed, inner, room)
        elif start.startswith(_ZIP):
            with _archive_errors(), zipfile.ZipFile(path) as archive:
                if _is_workbook(archive):
                    _within(sum(entry.file_size for entry in archive.infolist()), min(room, limits.WORKBOOK_BYTES))
                    return path
                entry = _only_file(archive)
                _within(entry.file_size, room)
                with archive.open(entry) as member:
                    _copy(member, inner, room)
        else:
            return path
        path = inner
    raise MusterError("The file is an archive inside an archive inside an archive. Upload the table itself.")


def is_packed(start: bytes) -> bool:
    return start.startswith((_GZIP, *_ZIP))


def expanded_size(source: Path) -> int:
    """Estimate how many bytes the file holds once unpacked. This reads a few megabytes at most, and refuses nothing."""
    size = source.stat().st_size
    try:
        with _archive_errors(), source.open("rb") as file:
            start = file.read(4 * limits.MB)
            if start.startswith(_GZIP):
                # The size in gzip's trailer wraps at 4 GB, so measure the ratio instead.
                stream = zlib.decompressobj(wbits=31)
                made = len(stream.decompress(start, 32 * limits.MB))
                return max(size, size * made // (len(start) - len(stream.unconsumed_tail) - len(stream.unused_data)))
            if start.startswith(_ZIP):
                with zipfile.ZipFile(file) as archive:
                    return sum(entry.file_size for entry in archive.infolist())
            return size * limits.PARQUET_EXPANSION if start.startswith(b"PAR1") else size
    except MusterError:
        return size


def _is_workbook(archive: zipfile.ZipFile) -> bool:
    names = {name.lower().replace("\\", "/") for name in archive.namelist()}
    if names & {"word/document.xml", "ppt/presentation.xml", "index/document.iwa"}:
        raise MusterError(f"The file is a Word, PowerPoint or Numbers document. {SAVE_AS}")
    return bool(names & {"xl/workbook.xml", "xl/workbook.bin", "content.xml"})


def _only_file(archive: zipfile.ZipFile) -> zipfile.ZipInfo:
    def is_litter(name: str) -> bool:
        file = name.rpartition("/")[2].lower()
        return name.startswith("__MACOSX/") or file.startswith(".") or file in ("", "thumbs.db", "desktop.ini")

    entries = [entry for entry in archive.infolist() if not is_litter(entry.filename)]
    if any(entry.flag_bits & 1 for entry in entries):
        raise MusterError("The zip has a password. Upload it without one.")
    if len(entries) > 1:
        entries = [entry for entry in entries if not _is_documentation(archive, entry)]
    if len(entries) != 1:
        names = "".join(f", {entry.filename[-60:]!r}" for entry in entries[:5]).replace(",", ":", 1)
        raise MusterError(f"The zip holds {len(entries)} files that could be the table{names}. Zip the table alone.")
    return entries[0]


def _is_documentation(archive: zipfile.ZipFile, entry: zipfile.ZipInfo) -> bool:
    """Say whether a file only goes with the table: by its name, or because it is a short text with few figures."""
    name = entry.filename.rpartition("/")[2].lower()
    if _DOCUMENTATION.fullmatch(name) and not _TABLE_OF_LICENCES.fullmatch(name):
        return True
    if not name.endswith(".txt") or entry.file_size > _LONGEST_PROSE:
        return False
    lines = archive.read(entry).replace(b"\0", b"").splitlines()
    could_be_rows = [line for line in lines if re.search(rb"\d", line) and re.search(rb"[;\t|]|,\S|\S  +\S", line)]
    return not could_be_rows


def _copy(packed: IO[bytes] | gzip.GzipFile, target: Path, room: int) -> None:
    with target.open("wb") as file:
        while chunk := packed.read(limits.MB):
            _within(file.tell() + len(chunk), room)
            file.write(chunk)


def _within(size: int, room: int) -> None:
    if size > room:
        raise MusterError(
            f"The file unpacks to more than {room // limits.MB:,} MB, the limit for a file of its kind and size. "
            "Upload it as plain CSV."
        )


@contextmanager
def _archive_errors() -> Iterator[None]:
    try:
        yield
    except (OSError, EOFError, ValueError, RuntimeError, zlib.error, lzma.LZMAError, zipfile.BadZipFile) as error:
        if isinstance(error, OSError) and error.errno not in (None, 22):  # 22: a seek to a damaged offset
            raise
        raise MusterError(
            "The compressed file or workbook is cut off, damaged or packed in an unusual way. "
            "Save it again and upload the whole file."
        ) from None
