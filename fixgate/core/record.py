"""The base of everything that is stored."""

import ast
import hashlib
import inspect
import json
from datetime import UTC, datetime
from itertools import pairwise
from textwrap import dedent
from typing import Any, cast

from pydantic import BaseModel, ConfigDict, GetJsonSchemaHandler

from fixgate.core.errors import UsageError
from fixgate.core.python_source import parse_module


class Record(BaseModel):
    model_config = ConfigDict(frozen=True, extra="forbid", defer_build=True)

    @classmethod
    def __get_pydantic_json_schema__(cls, core: Any, handler: GetJsonSchemaHandler) -> dict[str, Any]:
        """With `use_attribute_docstrings`, every start would pay for reading the source of every record."""
        schema = handler(core)
        properties = handler.resolve_ref_schema(schema).get("properties", {})
        for name, text in _attribute_docstrings(cls).items():
            if field := cls.model_fields.get(name):
                properties.get(field.alias or name, {})["description"] = text
        return schema


def _attribute_docstrings(record: type[Record]) -> dict[str, str]:
    classes = [each for each in reversed(record.__mro__) if issubclass(each, Record)]
    bodies = [cast(ast.ClassDef, parse_module(dedent(inspect.getsource(each))).body[0]).body for each in classes]
    return {
        ast.unparse(field.target): inspect.cleandoc(ast.literal_eval(after.value))
        for body in bodies
        for field, after in pairwise(body)
        if isinstance(field, ast.AnnAssign) and isinstance(after, ast.Expr)
    }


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
