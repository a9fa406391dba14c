"""Reading code by name, and what the first prompt shows without being asked."""

import pytest

from fixgate.agent.prompts.agent_notes import NOTES_CHARS, agent_notes
from fixgate.agent.prompts.briefing import briefing
from fixgate.baseline.suspects import clues
from fixgate.core.results import Case
from fixgate.core.task import Suspect
from fixgate.tools.base import Turn
from fixgate.tools.toolbox import FIXING
from support.projects import workspace
from support.running import Judged
from support.seeded import make_task

PROSE = '    """Adds up.\n' + "    More words.\n" * 12 + '    """\n'
FILES = {
    "cart.py": f"RATE = 2\n\n\ndef total(a):\n{PROSE}    return a * RATE\n\n\nclass Cart:\n    def total(self):\n        return total(1)\n",
    "cart.ts": "export interface Basket {\n  size: number\n}\nexport const weigh = (b: Basket) => b.size\n",
    "cart.go": "package cart\n\ntype Box struct{ n int }\n\nfunc (b Box) Count() int { return b.n }\n",
    "limits.py": "from cart import total as summed\nLOW, HIGH = 1, 9\nTABLE[HIGH] = 0\ndef most():\n    return summed(HIGH)\n",
    "colours.go": "package cart\n\nconst (\n\tRed = iota\n\tGreen\n)\n",
    "use.ts": "import { weigh as heft } from './cart'\nconst [first, second] = pair\nfunction f(b) {\n  return heft(b)\n}\n",
    "bundle.js": "x" * 5000 + " needle " + "y" * 5000 + "\n",
}  # fmt: skip


@pytest.fixture
def use(home):
    task = make_task(home)
    return lambda name, **args: FIXING.call(Turn(task.scope, workspace(home, FILES), None, task), name, args).text


@pytest.mark.fast
@pytest.mark.parametrize(
    ("args", "shown", "left_out"),
    [
        ({"symbol": "total"}, "19|    return a * RATE", "9|    More words."),
        ({"symbol": "Cart.total"}, "return total(1)", "RATE"),
        ({"symbol": "RATE"}, "1|RATE = 2", "return"),
        ({"symbol": "RATE", "callers": True}, "return a * RATE", "RATE = 2"),
        ({"symbol": "total()", "callers": True}, "Cart.total in cart.py", "a * RATE"),
        ({"symbol": "Basket"}, "size: number", "weigh"),
        ({"symbol": "weigh"}, "=> b.size", "interface"),
        ({"symbol": "Box.Count"}, "return b.n", "struct"),
        ({"symbol": "HIGH"}, "LOW, HIGH = 1, 9", "TABLE"),
        ({"symbol": "Green"}, "Red = iota", "package"),
        ({"symbol": "second"}, "[first, second] = pair", "import"),
        ({"symbol": "total", "callers": True}, "return summed(HIGH)", "LOW"),
        ({"symbol": "weigh", "callers": True}, "return heft(b)", "pair"),
        ({"symbol": "nothing"}, "try search", "|"),
        ({"symbol": "a|b"}, "one name", "cart"),
    ],
)
def test_a_definition_or_its_uses_are_read_by_name(use, args, shown, left_out):
    text = use("read_symbol", **args)
    assert (shown in text, left_out in text) == (True, False), text


@pytest.mark.fast
def test_search_shows_the_match_in_a_very_long_line(use):
    text = use("search", pattern="needle", glob="*.{js,ts}")
    assert (" needle " in text, len(text) < 300) == (True, True)


@pytest.mark.fast
def test_of_long_notes_for_agents_only_what_applies_is_shown(home):
    filler = "Some words about nothing in particular.\n" * 60
    notes = f"# Notes\n{filler}## Releasing\nYou must tag it.\n## Code style\nUse tabs.\n## Money\nKeep cents.\n"
    notes += f"## Design\n{filler}Never use floats.\n```\n# Not a heading\n```\n"
    (shown,) = agent_notes(workspace(home, {"AGENTS.md": notes}), [Suspect(path="src/money.py", line=1)])
    assert [part in shown for part in ("Use tabs", "Keep cents", "Never use floats", "tag it")] == [True] * 3 + [False]
    assert (len(shown) < NOTES_CHARS, "Releasing" in shown) == (True, True)


def test_what_a_suspect_uses_is_shown_and_takes_no_place_among_the_suspects(home, tmp_path):
    filler = "".join(f"\n\ndef other{number}(a):\n    return a + {number}\n" for number in range(50))
    price = "class Price:\n    def __init__(self, cents):\n        self.cents = cents * FACTOR\n\n"
    price += "    def __repr__(self):\n        return f'Price({self.cents})'\n"
    files = {
        "price.py": f"FACTOR = 10\nUNUSED = 1\n{filler}\n\n{price}",
        "test_price.py": "from price import Price\n\n\ndef test_cents():\n    assert Price(1).cents == 100\n",
    }
    project = Judged(home, tmp_path, files, rank=True)
    why = {each.symbol: each.why for each in project.task.suspects}
    assert ("FACTOR" in why, "coverage" in why.get("Price.__repr__", [])) == (False, False)
    told = briefing(project.task, project.workspace, [], 4000)
    assert ("1|FACTOR = 10" in told.partition("# Definitions that they use,")[2], "UNUSED" in told) == (True, False)


def test_a_function_much_like_the_first_suspect_is_shown_though_no_test_ran_it(home, tmp_path):
    filler = "".join(f"\n\ndef other{number}(a):\n    return a + {number}\n" for number in range(50))
    method = "class {}:\n    def signed(self, value):\n        text = str(value)\n        return '-' + text  # {}\n\n\n"
    unlike = "class Letter:\n    def signed(self):\n        return self.author is not None\n"
    files = {
        "kinds.py": method.format("Whole", "first") + filler + "\n\n" + method.format("Real", "second") + unlike,
        "test_kinds.py": "from kinds import Whole\n\n\ndef test_whole():\n    assert Whole().signed(-1) == '-1'\n",
    }
    project = Judged(home, tmp_path, files, rank=True)
    assert [each.symbol for each in project.task.definitions] == ["Real.signed"]
    assert "# second" in briefing(project.task, project.workspace, [], 4000)


def test_a_long_test_is_shown_with_the_line_that_failed_and_its_failing_neighbours_are_named(home, tmp_path):
    def checks(numbers):
        return "".join(f"    assert double({number}) == {2 * number}\n" for number in numbers)

    short = "\n\ndef test_other():\n    assert double(7) == 14\n"
    files = {
        "calc.py": "def double(a):\n    return 0 if a == 7 else a * 2\n",
        "test_calc.py": f"from calc import double\n\n\ndef test_long():\n{checks(range(-60, 70))}{short}",
        "test_far.py": "def test_far():\n    assert False\n",
    }
    project = Judged(home, tmp_path, files, only=["test_long"])
    told = briefing(project.task, project.workspace, project.task.failures, 4000)
    assert ("72|    assert double(7) == 14" in told, "[It goes on to line 134.]" in told) == (True, True)
    assert ("its cause\ntest_other\n" in told, "test_far" in told) == (True, False)


@pytest.mark.fast
@pytest.mark.parametrize(
    ("path", "code", "name", "frame", "span"),
    [
        ("a.test.js", "test('x', () => {});\n" * 3, "x", "    at f (/work/a.test.js:2:9)", range(2, 3)),
        (
            "test_a.py",
            "class Base:\n    def test_x(self):\n        assert 0\n\n\nclass TestC(Base):\n    pass\n",
            "test_a.py::TestC::test_x",
            "test_a.py:3: in test_x",
            range(2, 4),
        ),
    ],
)
def test_the_failure_tells_which_test_of_that_name_is_meant(home, path, code, name, frame, span):
    case = Case(id=name, group=path, outcome="failed", message=frame)
    assert clues.test_source(workspace(home, {path: code}), None, case) == (path, span)


def test_a_file_that_cannot_be_loaded_is_a_cause_of_its_own(home, tmp_path):
    files = {
        "lib.py": "def add(a, b):\n    return a - b\n",
        "test_a.py": "from lib import missing\n",
        "test_b.py": "from lib import add\n\n\ndef test_add():\n    assert add(1, 2) == 3\n",
    }
    causes = Judged(home, tmp_path, files, rank=True).task.causes
    assert [cause.tests for cause in causes] == [["test_a.py"], ["test_b.py::test_add"]]
