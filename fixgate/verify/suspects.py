"""Where the failure's stack points."""

import re
from collections.abc import Sequence

from fixgate.core.results import Case
from fixgate.core.task import Scope, Suspect
from fixgate.workspace.scope import is_protected
from fixgate.workspace.tree import Workspace

MOST = 5
_FRAME = re.compile(r"""([\w@+./-]+\.\w+)(?::|", line )(\d+)(?:(?::|,) in (\w+))?""")


def rank_suspects(workspace: Workspace, scope: Scope, failures: Sequence[Case]) -> list[Suspect]:
    """The project's own frames, the last printed first."""
    found: dict[tuple[str, str], Suspect] = {}
    for case in failures:
        for name, line, symbol in reversed(_FRAME.findall(case.message)):
            path = name.rpartition("/work/")[2].removeprefix("./")
            if path in workspace and not is_protected(scope, path):
                found.setdefault((path, symbol), Suspect(path=path, line=int(line), symbol=symbol or None))
    return list(found.values())[:MOST]
