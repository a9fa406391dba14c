"""Instances in SWE-bench's format, with the failing tests given, and predictions in its format."""

import json
import shlex
import shutil
import tarfile
import tempfile
from collections.abc import Iterable, Iterator
from functools import partial
from pathlib import Path
from typing import Annotated, Any

from pydantic import AliasChoices, BaseModel, BeforeValidator, Field, ValidationError

from evals.runs.datasets import Item, Prepared
from evals.runs.outcome import Outcome
from fixgate.core.errors import UsageError, first_problem
from fixgate.core.files import read_input_text, write_atomically
from fixgate.core.git import Git
from fixgate.sandbox.docker import DockerBackend
from fixgate.store.home import Home

Names = Annotated[list[str], BeforeValidator(lambda names: json.loads(names) if isinstance(names, str) else names)]


class Instance(BaseModel):
    instance_id: str = Field(pattern=r"^\w[\w.-]{0,80}$")
    problem_statement: str
    test_patch: str = ""
    patch: str = ""
    fail_to_pass: Names = Field(alias="FAIL_TO_PASS", min_length=1)
    image: str | None = Field(default=None, validation_alias=AliasChoices("image", "image_name", "docker_image"))
    workdir: str = "/testbed"
    python: str = "/opt/miniconda3/envs/testbed/bin/python"
    test_command: str | None = None

    @property
    def image_name(self) -> str:
        return self.image or f"swebench/sweb.eval.x86_64.{self.instance_id.replace('__', '_1776_').lower()}:latest"


def swebench_items(path: Path) -> Iterator[Item]:
    seen = set()
    for number, row in enumerate(read_input_text(path, "file of instances").split("\n"), 1):
        if not row.strip():
            continue
        try:
            instance = Instance.model_validate_json(row)
        except ValidationError as error:
            field, complaint = first_problem(error)
            raise UsageError(f"Line {number} of {path} is not an instance ({field or 'JSON'}: {complaint}).") from None
        if instance.instance_id in seen:
            raise UsageError(f"Line {number} of {path} repeats {instance.instance_id}; remove one.")
        seen.add(instance.instance_id)
        yield Item(instance.instance_id, partial(_prepare, instance), {"image": instance.image_name})


def _prepare(instance: Instance, folder: Path) -> Prepared:
    project = _copy_out(instance, folder)
    git = Git(project, user_config=False)
    git.run("init", "--quiet", "--template=")
    touched = []
    if patch := instance.test_patch.encode():
        touched = [row.split("\t")[-1] for row in git.names("apply", "--numstat", "-z", "--apply", stdin=patch)]
    # What the image built in place is ignored by git, and the tests need it.
    git.run("add", "--all", "--force", "--", ".", ":!*.pyc")
    request: dict[str, Any] = {"repo": str(project), "image": instance.image_name, "task": instance.problem_statement}
    node_ids = all(".py::" in name for name in instance.fail_to_pass)
    files = {name.partition("::")[0] for name in instance.fail_to_pass} if node_ids else {*touched}
    command = shlex.join([instance.python, "-m", "pytest", *sorted(name for name in files if name.endswith(".py"))])
    request |= {"test": instance.test_command or command, "allow_commands": [instance.python]}
    return Prepared(request | ({"only": instance.fail_to_pass} if node_ids else {}), instance.patch.encode())


def _copy_out(instance: Instance, folder: Path) -> Path:
    """From a container that is never started."""
    backend = DockerBackend(Home())
    container = backend.api.create_container(backend.base(instance.image_name), entrypoint=["true"])["Id"]
    try:
        with tempfile.TemporaryFile() as archive:
            archive.writelines(backend.api.get_archive(container, instance.workdir)[0])
            archive.seek(0)
            with tarfile.open(fileobj=archive) as tar:
                tar.extractall(folder, filter=_harmless)
    finally:
        backend.api.remove_container(container, v=True)
    shutil.rmtree((project := folder / Path(instance.workdir).name) / ".git", ignore_errors=True)
    return project


def _harmless(member: tarfile.TarInfo, folder: str) -> tarfile.TarInfo | None:
    try:
        return tarfile.data_filter(member, folder)
    except tarfile.FilterError:
        return None


def write_predictions(path: Path, outcomes: Iterable[Outcome], model: str) -> None:
    """The first run of each instance. One without a verified fix has an empty patch."""
    rows = [
        {"instance_id": each.name, "model_name_or_path": f"fixgate-{model}", "model_patch": each.patch}
        for each in outcomes
        if each.repeat == 0
    ]
    write_atomically(path, "".join(f"{json.dumps(row)}\n" for row in rows).encode())
