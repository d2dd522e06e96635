import os
import subprocess
import sys
from pathlib import Path

import pytest

SKIPS = {
    "test": "import pytest\ndef test_it():\n    pytest.skip('no engine')\n",
    "module": "import pytest\npytest.importorskip('absent_engine')\n",
}


@pytest.mark.parametrize(("ci", "skip"), [("true", "test"), ("true", "module"), ("", "test")])
def test_a_skip_fails_only_in_ci(tmp_path, ci, skip):
    (tmp_path / "test_it.py").write_text(SKIPS[skip])
    settings = {
        "CI": ci,
        "PYTHONPATH": str(Path(__file__).parents[1]),
        "PYTEST_DISABLE_PLUGIN_AUTOLOAD": "1",
    }
    run = subprocess.run(
        [sys.executable, "-m", "pytest", "-p", "tests.no_skips"],
        cwd=tmp_path,
        env=os.environ | settings,
        capture_output=True,
        text=True,
    )
    assert (run.returncode != 0) == bool(ci)
    assert ("No test may be skipped" in run.stdout) == bool(ci)
