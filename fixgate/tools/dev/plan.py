"""A plan: the files to load, and the steps to take."""

from collections.abc import Mapping, Sequence
from typing import Annotated, Any, Self

from pydantic import Field, ValidationError

from fixgate.core.errors import UsageError, first_problem
from fixgate.core.record import Record
from fixgate.tools.dev.steps import ApplyPatch, Check, Edit, Format, Lint, ReadLines, Step, Write

Bound = Annotated[int, Field(ge=1, strict=True)]


class Plan(Record):
    """Immutable: each method gives a longer plan. `Plan(paths, [Edit(...), Write()])` is `.edit(...).write()`."""

    paths: tuple[str, ...]
    """Each is a literal path or, if it has a `*`, a glob from the project's root."""
    steps: tuple[Step, ...]
    max_files: Bound = 500
    max_file_bytes: Bound = 2 * 2**20
    max_total_bytes: Bound = 32 * 2**20

    def __init__(
        self, paths: str | Sequence[str] = (), steps: Sequence[Step | Mapping[str, Any]] = (), **bounds: object
    ) -> None:
        try:
            super().__init__(**{"paths": [paths] if isinstance(paths, str) else paths, "steps": steps, **bounds})
        except ValidationError as error:
            field, complaint = first_problem(error)
            raise UsageError(f"The plan's `{field}` is not valid: {complaint}.") from None

    def then(self, step: Step) -> Self:
        return self.model_copy(update={"steps": (*self.steps, step)})

    def read_lines(self, path: str, start: int | None = None, end: int | None = None) -> Self:
        return self.then(ReadLines(path=path, start=start, end=end))

    def edit(self, path: str, old: str, new: str) -> Self:
        return self.then(Edit(path=path, old=old, new=new))

    def apply_patch(self, patch: str) -> Self:
        return self.then(ApplyPatch(patch=patch))

    def write(self) -> Self:
        return self.then(Write())

    def format(self) -> Self:
        return self.then(Format())

    def lint(self, fix: bool = False) -> Self:
        return self.then(Lint(fix=fix))

    def check(self) -> Self:
        return self.then(Check())
