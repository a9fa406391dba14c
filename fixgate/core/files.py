"""Reading the files that users name, and writing files whole or not at all."""

import os
import secrets
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from fixgate.core.errors import UsageError
from fixgate.core.text import decode

MAX_INPUT_BYTES = 64 * 2**20


def read_input(path: Path, what: str) -> bytes:
    try:
        with path.open("rb") as file:
            data = file.read(MAX_INPUT_BYTES + 1)
    except OSError as error:
        raise UsageError(f"Cannot read the {what} {path} ({error.strerror}); check the path.") from None
    if len(data) > MAX_INPUT_BYTES:
        raise UsageError(f"The {what} {path} is larger than {MAX_INPUT_BYTES // 2**20} MiB; check the path.")
    return data


def input_text(data: bytes, what: str) -> str:
    """Text as any editor saves it: with or without a mark, in UTF-16, with any line ending."""
    text = decode(data)
    if text is None:
        raise UsageError(f"{what} is not text; save it as UTF-8.")
    return text.content.replace("\r\n", "\n").replace("\r", "\n")


def read_input_text(path: Path, what: str) -> str:
    return input_text(read_input(path, what), f"The {what} {path}")


@contextmanager
def staged(path: Path, data: bytes, mode: int | None = None, durable: bool = True) -> Iterator[Path]:
    """A complete file beside `path`, ready to take its place, and gone afterwards."""
    path.parent.mkdir(parents=True, exist_ok=True)
    partial = path.with_name(f".fixgate-{secrets.token_hex(8)}.partial")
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
