"""A project with a green suite, a crash from production, and a model's way through it."""

from support.projects import call

STATS = "def mean(values):\n    return sum(values) / len(values)\n"
GREEN = {
    "stats.py": STATS,
    "tests/test_stats.py": "from stats import mean\n\n\ndef test_mean():\n    assert mean([1, 3]) == 2\n",
}
TRACE = """The dashboard crashes on a day with no orders. The mean should be 0 then.

Traceback (most recent call last):
  File "/srv/app/stats.py", line 2, in mean
    return sum(values) / len(values)
ZeroDivisionError: division by zero
"""
REPRO = "from stats import mean\n\n\ndef test_no_values():\n    assert mean([]) == 0\n"
REPRO_PATH = "tests/test_empty.py"
SUBMIT = call("submit_fix", summary="Return 0 for no values")


def write_test(content=REPRO, path=REPRO_PATH):
    return [call("write_file", path=path, content=content), SUBMIT]


def fix_with(new="sum(values) / len(values) if values else 0", cause="mean divides by a length of zero"):
    return [
        call("report_diagnosis", cause=cause, files=["stats.py"], lines="2"),
        call("edit_file", path="stats.py", old="sum(values) / len(values)", new=new),
        SUBMIT,
    ]
