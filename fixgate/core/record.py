"""The base of everything that is stored."""

import hashlib
import json
from datetime import UTC, datetime

from pydantic import BaseModel, ConfigDict

from fixgate.core.errors import UsageError


class Record(BaseModel):
    model_config = ConfigDict(frozen=True, extra="forbid", use_attribute_docstrings=True, defer_build=True)


def sha256(data: bytes) -> str:
    return hashlib.sha256(data).hexdigest()


def canonical(value: object) -> bytes:
    """The one spelling of a JSON value that is hashed."""
    return json.dumps(value, sort_keys=True, separators=(",", ":")).encode()


def now() -> str:
    return datetime.now(UTC).isoformat(timespec="seconds")


def require_format(what: str, found: object, known: int) -> None:
    if not isinstance(found, int) or isinstance(found, bool) or found < 1:
        raise UsageError(f'{what} has no valid format version; expected "format": {known}.')
    if found > known:
        raise UsageError(f"{what} has format {found}, and this Fixgate reads up to {known}; upgrade Fixgate.")
