"""Reading the files that users name, and writing files whole or not at all."""

import os
import secrets
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any

from fixgate.core.data import dig, parse_json
from fixgate.core.errors import UsageError
from fixgate.core.record import require_format
from fixgate.core.settings import current_settings
from fixgate.core.text import decode

PARTIAL = ".fixgate-*.partial"


def read_input(path: Path, what: str) -> bytes:
    most = current_settings().max_input_mb
    try:
        with path.open("rb") as file:
            data = file.read(most * 2**20 + 1)
    except OSError as error:
        raise UsageError(f"Cannot read the {what} {path} ({error.strerror}); check the path.") from None
    if len(data) > most * 2**20:
        raise UsageError(f"The {what} {path} is larger than {most} MiB; check the path, or raise FIXGATE_MAX_INPUT_MB.")
    return data


def input_text(data: bytes, what: str) -> str:
    """Text as any editor saves it: with or without a mark, in UTF-16, with any line ending."""
    text = decode(data)
    if text is None:
        raise UsageError(f"{what} is not text; save it as UTF-8.")
    return text.content.replace("\r\n", "\n").replace("\r", "\n")


def read_input_text(path: Path, what: str) -> str:
    return input_text(read_input(path, what), f"The {what} {path}")


def read_versioned(path: Path, what: str, known: int) -> Any:
    """A JSON file in one of Fixgate's own formats."""
    try:
        stored = parse_json(read_input_text(path, what))
    except ValueError as error:
        raise UsageError(f"The {what} {path} cannot be read as JSON ({error}); check the file.") from None
    require_format(f"The {what} {path}", dig(stored, "format"), known)
    return stored


@contextmanager
def staged(path: Path, data: bytes, mode: int | None = None, durable: bool = True) -> Iterator[Path]:
    """A complete file beside `path`, ready to take its place, and gone afterwards."""
    path.parent.mkdir(parents=True, exist_ok=True)
    partial = path.with_name(PARTIAL.replace("*", secrets.token_hex(8)))
    try:
        with partial.open("xb") as file:
            if mode is not None:
                os.fchmod(file.fileno(), mode)
            file.write(data)
            if durable:
                file.flush()
                os.fsync(file.fileno())
        yield partial
    finally:
        partial.unlink(missing_ok=True)


def write_atomically(path: Path, data: bytes, durable: bool = True) -> None:
    with staged(path, data, durable=durable) as partial:
        partial.replace(path)


def write_once(path: Path, data: bytes) -> None:
    """Leave an existing file as it is, also when two processes race."""
    with staged(path, data) as partial, suppress(FileExistsError):
        os.link(partial, path)
