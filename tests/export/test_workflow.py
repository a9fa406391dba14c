import shutil
import subprocess
from pathlib import Path

import pytest


def test_the_documented_workflow_passes_actionlint():
    if not shutil.which("actionlint"):
        pytest.skip("needs actionlint")
    ran = subprocess.run(["actionlint", Path(__file__).parents[2] / "docs/fixgate.yml"], capture_output=True, text=True)
    assert (ran.returncode, ran.stdout) == (0, "")
