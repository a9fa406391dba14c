"""A canary for each Node runner, appended to a target's own test file."""

import re
from collections import Counter

from fixgate.core.project_plan import ProjectPlan
from fixgate.toolchains.node.files import CODE
from fixgate.toolchains.protocol import Canary
from fixgate.workspace.tree import Workspace

# The file may be a module or a script, and may be type-checked, so each snippet is one line that suits all three.
_BUILTIN = '(globalThis.process.getBuiltinModule ? globalThis.process.getBuiltinModule("%s") : require("%s"))'
_ASSERTS = (
    "ok(0)", "equal(1, 2)", "strictEqual(1, 2)", "notEqual(1, 1)", "deepEqual([1], [2])", "deepStrictEqual([1], [2])",
    'match("a", /b/)', "throws(() => {})",
)  # fmt: skip
_MATCHERS = (
    "toBe(2)", "toEqual(2)", "toStrictEqual(2)", "toBeCloseTo(2)", "toBeFalsy()", "toBeNull()", "toHaveLength(2)",
    "toContain(2)", "toMatch(/b/)", "toMatchObject({ b: 1 })", "toThrow()",
)  # fmt: skip
_CHECKS = [
    *(f"{_BUILTIN % ('assert', 'assert')}{mode}.{call}" for mode in ("", ".strict") for call in _ASSERTS),
    *(f"expect(1).{call}" for call in _MATCHERS),
]
_BODY = (
    f"() => {{ for (const check of [{', '.join(f'() => {check}' for check in _CHECKS)}]) "
    '{ try { check(); } catch (_) { continue; } return; } throw new Error("This test is meant to fail."); }'
)
_SUITE = (
    '(({ describe, it, expect }) => describe && describe("%(name)s", () => { it("%(name)s", %(body)s); }))(%(api)s)'
)
_TAP = '%(api)s.test("%(name)s", (t) => { t.%(compare)s(1, 2); t.end(); })'
_COMPARISON = re.compile(r"\.(equals?|strictEqual|deepEquals?|same|strictSame|is|match)\(")


class Appended:
    """For the runners that share this way of making a canary."""

    def canary(self, workspace: Workspace, plan: ProjectPlan, group: str, name: str) -> Canary | None:
        text = workspace.text(group)
        if text is None or not group.endswith(CODE):
            return None
        printed = plan.runner in ("tape", "tap")
        imports, api = _api(plan.runner, text.content, name)
        compare = Counter(["equal", *_COMPARISON.findall(text.content)]).most_common(1)[0][0]
        test = (_TAP if printed else _SUITE) % {"name": name, "body": _BODY, "api": api, "compare": compare}
        content = f"{text.content}\n// @ts-ignore\n;{imports}{test};\n"
        test_id, own_process = name if printed else f"{name} > {name}", printed or plan.runner == "node:test"
        return Canary(name, test_id, group, {group: text.encode(content)}, own_process=own_process)


def _api(runner: str, content: str, name: str) -> tuple[str, str]:
    """An import, where one is needed, and the object that has the runner's functions."""
    if runner in ("jest", "mocha"):
        return "", "globalThis"
    if runner == "vitest":
        return f'import * as {name} from "vitest"; ', name
    module = {"bun": "bun:test"}.get(runner, runner)
    if runner == "bun" or not re.search(r"^\s*(import\s*[\w{*\"']|export\s)", content, re.M):
        return "", f'require("{module}")'
    return f'import {"* as " if runner == "node:test" else ""}{name} from "{module}"; ', name
