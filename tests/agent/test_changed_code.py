import pytest

from fixgate.agent.prompts.changed_code import FUNCTION_CHARS, TOTAL_CHARS, changed_code
from fixgate.baseline.suspects.units import changed_units
from support.projects import workspace

pytestmark = pytest.mark.fast

STEPS = "".join(f"\ta += {number}\n" for number in range(8))
GO = f"package calc\n\nvar far = 1\n\n\n\n// Sum adds.\nfunc Sum(a int) int {{\n{STEPS}\treturn -a\n}}\n"


def listing(candidate):
    return changed_code(candidate, changed_units(candidate)).split("\n")


def test_a_changed_function_is_shown_once_and_whole_with_its_comment(home):
    rows = listing(workspace(home, {"calc.go": GO}).write("calc.go", GO.replace("-a", "a").encode()))
    assert rows[:4] == ["calc.go", "```", "7|// Sum adds.", "8|func Sum(a int) int {"]
    assert rows[-5:] == ["16|\ta += 7", "-|\treturn -a", "+17|\treturn a", "18|}", "```"]
    assert len(rows) == 16


def test_every_kind_of_change_shows(home):
    before = workspace(home, {"end.py": "A = 1\r\nB = 2\r\n", "gone.py": "C = 3\n", "run.sh": "true\n"})
    after = before.write("end.py", b"A = 1\r\n").delete("gone.py").write("new.py", b"D = 4")
    rows = [row for row in listing(after.write("run.sh", b"true\n", "100755")) if row != "```"]
    assert rows == [
        *("end.py", "1|A = 1", "-|B = 2"),
        *("gone.py is deleted", "-|C = 3"),
        *("new.py", "+1|D = 4"),
        *("run.sh", "No line of text differs."),
    ]


def test_the_change_in_a_huge_function_is_never_cut_out(home):
    half = "    a += 1\n" * (FUNCTION_CHARS // 2)
    code = f"def long(a):\n{half}    a -= 2\n{half}    return a\n"
    rows = listing(workspace(home, {"long.py": code}).write("long.py", code.replace("-= 2", "-= 3").encode()))
    assert (rows[5], rows[6].partition("|")[2], len(rows)) == ("-|    a -= 2", "    a -= 3", 11)


def test_a_short_change_is_whole_among_long_ones_and_long_lines(home):
    table, wide = "".join(f"row {number} of a table\n" for number in range(2000)), f"WIDE = {'x' * 30_000!r}\n"
    code = f"{wide}A = 1\n{wide}"
    before = workspace(home, {"a.txt": table, "m.py": code, "old.txt": f"moved\n{table}", "z.txt": table})
    after = before.write("m.py", code.replace("A = 1", "A = 2").encode())
    after = after.delete("old.txt").write("new.txt", f"moved\n{table}".encode())
    for name in ("a.txt", "z.txt"):
        after = after.write(name, table.replace("row", " row").encode())
    rows = listing(after)
    assert {"old.txt is moved to new.txt, unchanged", "-|A = 1", "+2|A = 2", "a.txt", "z.txt"} <= {*rows}
    assert len("\n".join(rows)) < TOTAL_CHARS + 500
