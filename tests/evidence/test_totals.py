"""Real runners, set up as projects set them up: tests that ran are seen to have run, and no others."""

import pytest

from tests.support.loop import verdicts, verify
from tests.support.tools import need

PASSES = "def test_a():\n    print('hello')\n"
SKIPS = "import pytest\n\n@pytest.mark.skip\ndef test_a(): ...\n"
LEAVES = "import os\n\ndef test_a(): ...\n\ndef test_b():\n    print('All good.', flush=True)\n    os._exit(0)\n"
PLUGIN = """
pytest_plugins = ["pytester"]

def test_a_failure_is_reported(pytester):
    pytester.makepyfile("def test_inner(): assert False")
    pytester.runpytest().assert_outcomes(failed=1)
"""


@pytest.mark.parametrize(
    ("test", "command", "verdict"),
    [
        (PASSES, "pytest -qq -s", "P"),
        (SKIPS, "pytest -qq -s", "I"),
        (LEAVES, "pytest -qq -s", "I"),
        (PASSES, "pytest -qq -o console_output_style=count", "P"),
        (SKIPS, "pytest -qq -o console_output_style=count", "I"),
        (PASSES, "python -m pytest > pytest.log 2>&1", "P"),
        (SKIPS, "python -m pytest > pytest.log 2>&1", "I"),
        (PLUGIN, "pytest -s", "P"),
    ],
)
def test_pytest(repo, test, command, verdict):
    repo.write({"test_a.py": test})
    repo.commit()
    assert verdicts(verify(repo, command)) == verdict


@pytest.mark.parametrize(("body", "verdict"), [("assert.equal(1 + 1, 2);", "P"), ("", "I")])
def test_a_node_script_of_plain_assertions_is_a_test_and_an_empty_one_is_not(repo, body, verdict):
    need("node")
    repo.write({"a.test.js": f"const assert = require('node:assert');\n{body}\n"})
    repo.commit()
    assert verdicts(verify(repo, "node --test")) == verdict
