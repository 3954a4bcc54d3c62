"""Reads users' files within a limit, and writes files whole or not at all."""

import os
import zlib
from pathlib import Path

from smtsem.core.errors import InputError, Position, Source

SIZE_LIMIT = 64 << 20


def read_bytes(path: Path, named_at: Position | None = None) -> bytes:
    """`named_at` is where the user wrote the path, if in another file."""
    position = named_at or Position(str(path))
    try:
        with path.open("rb") as file:
            data = file.read(SIZE_LIMIT + 1)
    except OSError as error:
        raise InputError(f"cannot read {path}: {error.strerror}", position) from None
    except ValueError:
        raise InputError(f"{str(path)!r} is not a file name", position) from None
    if len(data) > SIZE_LIMIT:
        raise InputError(f"{path} is larger than the limit of {SIZE_LIMIT >> 20} MiB", position)
    return data


def read_source(path: Path, named_at: Position | None = None) -> Source:
    """The text of a UTF-8 file, with every kind of line end as a newline."""
    data = read_bytes(path, named_at)
    try:
        text = data.decode("utf-8-sig")
    except UnicodeDecodeError as error:
        position = Position(str(path), data.count(b"\n", 0, error.start) + 1)
        raise InputError("this is not UTF-8 text; save the file as UTF-8", position) from None
    return Source(text.replace("\r\n", "\n").replace("\r", "\n"), Position(str(path)))


def write_whole(path: Path, content: str | bytes) -> None:
    """A reader sees the old content or all of the new, even if this process is killed."""
    data = content.encode("utf-8", "backslashreplace") if isinstance(content, str) else content
    if path.exists() and not path.is_file():  # a device or a pipe, which must not be replaced
        path.write_bytes(data)
        return
    path = path.resolve()
    path.parent.mkdir(parents=True, exist_ok=True)
    draft = path.with_name(f".smtsem-{os.urandom(8).hex()}.part")
    try:
        draft.write_bytes(data)
        draft.replace(path)
    finally:
        draft.unlink(missing_ok=True)


def write_checked(path: Path, content: bytes) -> None:
    """For what smtsem derives and keeps. A checksum follows the content."""
    write_whole(path, content + _checksum(content))


def read_checked(path: Path) -> bytes | None:
    """None if the file is absent or damaged."""
    try:
        data = path.read_bytes()
    except OSError:
        return None
    content, checksum = data[:-4], data[-4:]
    return content if checksum == _checksum(content) else None


def _checksum(content: bytes) -> bytes:
    return zlib.crc32(content, 1).to_bytes(4, "little")  # from 1, so that zeros do not pass
