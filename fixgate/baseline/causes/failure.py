"""One failure, and the evidence around it."""

import re
from dataclasses import dataclass, field
from functools import cached_property
from itertools import takewhile

from fixgate.core.project_plan import ProjectPlan
from fixgate.core.results import Case, title
from fixgate.recipe.ownership import project_of
from fixgate.toolchains.protocol import PatternKind
from fixgate.toolchains.registry import TOOLCHAINS, find_all, toolchain_of, without
from fixgate.workspace.ignored import ignored
from fixgate.workspace.tree import Workspace

MAX_FILES = 3000
_OTHER_CODE = (".rb", ".rs", ".java", ".kt", ".php", ".cs", ".ex", ".exs", ".sh")
_SETTINGS = (
    "*.yml", "*.yaml", "*.toml", "*.ini", "*.cfg", ".env*", "*Dockerfile*", "Makefile", "*requirements*.txt", ".nvmrc",
    ".*-version", ".tool-versions", "setup.py", "package.json", "go.mod", "!*-lock.*", "!vendor/",
)  # fmt: skip


@dataclass
class Evidence:
    """What a project's files say. A suite may fail thousands of times in one way, so each answer is kept."""

    plan: ProjectPlan
    workspace: Workspace
    _ignored: dict[tuple[str, ...], set[str]] = field(default_factory=dict)
    _lines: dict[str, list[str]] = field(default_factory=dict)

    @cached_property
    def settings(self) -> str:
        return "\n".join(f"{path} {self.workspace.content(path)}" for path in self.workspace.glob(*_SETTINGS)[:300])

    @cached_property
    def code(self) -> str:
        paths = [
            path for path in self.workspace.glob("*", "!vendor/") if toolchain_of(path) or path.endswith(_OTHER_CODE)
        ]
        return "\n".join(self.workspace.content(path)[:200_000] for path in paths[:MAX_FILES])

    @cached_property
    def test_files(self) -> dict[str, str]:
        names = {project.toolchain for project in self.plan.projects()}
        paths = sorted({path for name in names for path in TOOLCHAINS[name].test_files(self.workspace)})
        return {path: self.workspace.content(path) for path in paths[:MAX_FILES]}

    @cached_property
    def constants(self) -> set[str]:
        return set(re.findall(r"\b[A-Z][A-Z\d_]{3,}\b", self.settings + self.code))

    def lines_with(self, words: str) -> list[str]:
        if words not in self._lines:
            self._lines[words] = [line for line in self.code.split("\n") if words in line]
        return self._lines[words]

    def ignored(self, paths: list[str]) -> set[str]:
        if (key := tuple(paths)) not in self._ignored:
            self._ignored[key] = ignored(self.workspace, paths)
        return self._ignored[key]


@dataclass
class Failure:
    evidence: Evidence
    case: Case

    @cached_property
    def project(self) -> ProjectPlan:
        return project_of(self.evidence.plan, self.evidence.workspace, self.case.group)

    @cached_property
    def said(self) -> str:
        """The errors' own words, without quoted source and without what the test expected."""
        words = "\n".join(find_all("error_line", self.case.message)) or without("quoted_source", self.case.message)
        return without("expectation", words)

    def find(self, kind: PatternKind) -> list[str]:
        return list(dict.fromkeys(find_all(kind, self.said)))

    def shows(self, kind: PatternKind) -> bool:
        """Anywhere in the message, its stack included."""
        return bool(find_all(kind, self.case.message))

    @cached_property
    def test_file(self) -> str:
        """The text of the file that holds the test."""
        if self.case.group in self.evidence.workspace:
            return self.evidence.workspace.content(self.case.group)
        heading = f" {title(self.case.id)}("
        return next((text for text in self.evidence.test_files.values() if heading in text), "")

    @cached_property
    def test_source(self) -> str:
        """The test's own lines, from its decorators to where the indentation ends."""
        name = re.escape(title(self.case.id))
        start = re.search(rf"^(?:[ \t]*@.*\n)*([ \t]*).*(?:\s{name}\(|[\"'`]{name}[\"'`]).*\n", self.test_file, re.M)
        if self.case.stands_for_group or not start:
            return ""
        inside = re.compile(rf"{start[1]}[ \t)]|\s*$").match
        return start[0] + "\n".join(takewhile(inside, self.test_file[start.end() :].split("\n")))

    def staged(self, sign: str) -> bool:
        """Whether the test itself spells these words out, to fake the error or to expect it."""
        texts = [line.partition(": ")[2].strip() for line in self.said.split("\n") if sign in line]
        copied = any(len(text) > len(sign) and sign in text and text in self.test_file for text in texts)
        return copied or sign.lower() in self.test_source.lower()


def misspelt(name: str, known: set[str]) -> bool:
    """Whether one slip of the finger makes `name` of a known word."""
    return any(_one_slip(name, word) for word in known if word != name and abs(len(word) - len(name)) < 2)


def _one_slip(name: str, word: str) -> bool:
    at = next(
        (at for at, (one, two) in enumerate(zip(name, word, strict=False)) if one != two), min(len(name), len(word))
    )
    mine, theirs = name[at:], word[at:]
    if (mine[:1] + theirs[:1]).isdigit():
        return False  # Numbered names are siblings.
    swapped = mine[:2] == theirs[:2][::-1] and mine[2:] == theirs[2:]
    return swapped or (len(word) > 3 and (mine[1:] in (theirs, theirs[1:]) or mine == theirs[1:]))
