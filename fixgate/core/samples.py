"""The bundled samples."""

import tomllib
from dataclasses import dataclass
from pathlib import Path

from fixgate.core.errors import UsageError

DEFAULT_SAMPLE = "invoice"


@dataclass(frozen=True)
class Sample:
    folder: Path
    description: str
    hidden_checks: list[str]

    @property
    def project(self) -> Path:
        return self.folder / "project"

    @property
    def hidden(self) -> Path:
        return self.folder / "hidden"

    @property
    def replay(self) -> Path:
        return self.folder / "replay.json"


def samples() -> dict[str, Sample]:
    package = Path(__file__).parents[1]
    # The wheel holds the samples inside the package; a checkout has them beside it.
    root = package / "sample" if (package / "sample").is_dir() else package.parent / "sample"
    return {
        file.parent.name: Sample(file.parent, **tomllib.loads(file.read_text("utf-8")))
        for file in sorted(root.glob("*/sample.toml"))
    }


def find_sample(name: str) -> Sample:
    known = samples()
    if name not in known:
        raise UsageError(f"There is no sample {name!r}; choose from {', '.join(known)}.")
    return known[name]
