import pytest

from fixgate.core.probe import Comparison, ScriptRun
from fixgate.tools.probing import differences

pytestmark = pytest.mark.fast


@pytest.mark.parametrize(("exit_code", "rest"), [(1, ["Lines on both sides:", "wrong for 2"]), (0, [])])
def test_what_a_failing_script_prints_on_both_sides_is_shown_beside_the_difference(exit_code, rest):
    before = ScriptRun(exit_code=1, output="wrong for 1\nwrong for 2\n")
    after = ScriptRun(exit_code=exit_code, output="wrong for 2\n")
    seen = Comparison.model_construct(before=before, after=after)
    assert differences(seen).splitlines()[2:] == ["-wrong for 1", *rest]
