"""What a project says about running its tests, for the installer's first prompt."""

import json
import re
from collections.abc import Iterator

from fixgate.core.project_plan import ProjectPlan
from fixgate.core.task import Task
from fixgate.core.text import clip, fenced, some
from fixgate.recipe.proposal import fixed_keys
from fixgate.toolchains.registry import TOOLCHAINS
from fixgate.workspace.tree import Workspace

SHOWN_FILES, FILE_CHARS, KIND_CHARS = 150, 3000, 6000
_GUIDES = ("README*", "readme*", "CONTRIBUTING*", "contributing*", "DEVELOP*", "TESTING*", "AGENTS.md")
_CI = ("/.github/workflows/*.y*ml", "/.gitlab-ci.yml", "/.circleci/config.yml", "/.travis.yml")
_SET_UP = (".env.*", "*compose*.y*ml", "Dockerfile*", "tox.ini", "Makefile", "conftest.py")
_HEADING = re.compile(r"^(?=#{1,6} |[^\n]+\n[=~-]{3,}$)", re.M)
_TOPIC = re.compile(r"test|develop|install|set ?up|contribut|environment|database|require|depend|config|start", re.I)


def project_briefing(task: Task, workspace: Workspace, above: Workspace | None) -> str:
    manifests = [name for toolchain in TOOLCHAINS.values() for name in toolchain.manifests]
    ci = {path: text for side in (above, workspace) if side for path, text in _texts(side, *_CI).items()}
    sections = {
        "The present recipe": "\n".join(row for project in task.plan.projects() for row in _recipe(project)),
        "Given by the user, and not yours to change": some(fixed_keys(task.settings), 50),
        "Files": some(sorted(workspace.paths, key=_depth), SHOWN_FILES),
        "Guides": _blocks({path: _relevant(text) for path, text in _texts(workspace, *_GUIDES).items()}),
        "CI": _blocks({path: text for path, text in ci.items() if "test" in text}),
        "Manifests": _blocks(_texts(workspace, *manifests)),
        "Other set-up files": _blocks(_texts(workspace, *_SET_UP)),
    }
    return "".join(f"\n# {title}\n{body}\n" for title, body in sections.items() if body)


def _recipe(plan: ProjectPlan) -> Iterator[str]:
    yield f"The {plan.toolchain} project in `{plan.root}` is tested with `{clip(plan.whole_command, 600)}`."
    yield from (f"- {each.key}: {clip(each.value, 300)} (from {each.source})" for each in plan.origins[:60])
    if plan.steps:
        yield f"setup = {json.dumps([step.command for step in plan.steps])}"
    for name, service in plan.services.items():
        yield f"services.{name} = {service.model_dump_json(exclude={'required', 'image_id'}, exclude_defaults=True)}"
    yield from (clip(note, 600) for note in plan.notes)


def _depth(path: str) -> int:
    return path.count("/")


def _texts(workspace: Workspace, *patterns: str) -> dict[str, str]:
    return {path: workspace.content(path) for path in sorted(workspace.glob(*patterns), key=_depth)[:20]}


def _relevant(guide: str) -> str:
    """Of a long guide, the sections whose headings are about setting up. Those on tests come first."""
    if len(guide) <= FILE_CHARS:
        return guide
    parts = [part for part in _HEADING.split(guide) if _TOPIC.search(part.partition("\n")[0])]
    return "".join(sorted(parts, key=lambda part: "test" not in part.partition("\n")[0].lower()))


def _blocks(texts: dict[str, str]) -> str:
    blocks, room = [], KIND_CHARS
    for path, text in texts.items():
        if text.strip() and room > 0:
            blocks.append(f"{path}\n{fenced(clip(text.strip(), FILE_CHARS))}")
            room -= len(blocks[-1])
    return "\n".join(blocks)
