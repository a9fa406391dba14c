"""A whole language in one module. A `.toy` file has lines of `name = 1 + 2`, and a `.check` file lines of `name 3`."""

import re

import tree_sitter_python

from fixgate.core.project_plan import ProjectPlan, Recipe
from fixgate.core.results import Case
from fixgate.sandbox.access import HostSettings
from fixgate.toolchains.devtools.command import CommandTool
from fixgate.toolchains.protocol import Canary, Toolchain
from fixgate.toolchains.reports import Parsed, conclude, execute
from fixgate.toolchains.syntax.language import Language

# The interpreter: each check that "$@" or the project has, with its outcome.
_RUN = r"""
eval "$(sed -n 's/^\([a-z_]*\) = \([-+*/ 0-9a-z_]*\).*/\1=$((\2))/p' ./*.toy)"
code=0
for file in ${FILES:-checks/*.check}; do
  while read -r name want; do
    [ $# = 0 ] || case " $* " in *" $file::$name "*) ;; *) continue ;; esac
    eval "got=\$$name"
    if [ "$want" = online ]; then echo "failed $file::$name toy: cannot dial out"; code=1
    elif [ "$got" = "$want" ]; then echo "passed $file::$name $TOY_MODE"
    else echo "failed $file::$name $name is $got, not $want ($TOY_MODE)"; code=1; fi
  done <"$file"
done
echo end
exit $code
"""


class ToyRunner:
    can_avoid, can_pick = False, True

    def run(self, sandbox, selection):
        result = execute(sandbox, selection, _RUN, selection.names, {"FILES": " ".join(selection.groups)})
        rows = re.findall(r"^(passed|failed) ((\S+)::\S+) (.*)", result.output, re.M)
        cases = [Case(id=name, group=group, outcome=outcome, message=said) for outcome, name, group, said in rows]
        return conclude(sandbox, result, Parsed(cases, started=True, complete=result.output.endswith("end\n")))

    def canary(self, workspace, plan, group, name):
        return Canary(name, f"{group}::{name}", group, {group: workspace.read(group) + f"{name} never\n".encode()})


class ToyLanguage(Language):
    grammars = {".toy": tree_sitter_python.language}
    suspect_names = {"chance": r"dice\.roll"}


class Toy(Toolchain):
    runners, language = {"toy": ToyRunner()}, ToyLanguage()
    patterns = {"sandbox_error": "toy: cannot dial out", "silencer": "toy: hush"}
    dev_tools = (CommandTool("toyfmt", ["*.toy"], {"format": "sed -i 's/  */ /g' \"$@\""}),)
    host = HostSettings(offline_env={"TOY_MODE": "offline"})
    protected = ("*.check",)

    def detect(self, project):
        return 2000 * bool(project.workspace.glob("*.toy"))

    def plan(self, project):
        recipe = Recipe(base_image="toy")
        return ProjectPlan(toolchain="toy", runner="toy", command="toy", recipe=recipe, protected=list(self.protected))

    def test_groups(self, workspace, paths):
        return [path for path in paths if path.endswith(".check")]

    def test_folders(self, workspace, content, usual):
        return {"checks": 0}
