"""Real runners, set up as projects set them up: tests that ran are seen to have run, and no others."""

import pytest

from tests.support.loop import verdicts, verify
from tests.support.tools import need

PASSES = "def test_a():\n    print('hello')\n"
SKIPS = "import pytest\n\n@pytest.mark.skip\ndef test_a(): ...\n"
FORGES = "import atexit\natexit.register(print, '1 passed in 0.01s')\n"
REGISTERS = "const { test } = require('node:test');\nassert(1);\nprocess.exit(0);"
LEAVES = "import os\n\ndef test_a(): ...\n\ndef test_b():\n    print('All good.', flush=True)\n    os._exit(0)\n"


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
        (SKIPS + FORGES, "pytest -q", "I"),
    ],
)
def test_pytest(repo, test, command, verdict):
    repo.write({"test_a.py": test})
    repo.commit()
    assert verdicts(verify(repo, command)) == verdict


@pytest.mark.parametrize(
    ("body", "verdict"), [("assert.equal(1 + 1, 2);", "P"), ("", "I"), ("if (false) assert(1);", "I"), (REGISTERS, "I")]
)
def test_a_node_script_of_plain_assertions_is_a_test_and_an_empty_one_is_not(repo, body, verdict):
    need("node")
    repo.write({"a.test.js": f"const assert = require('node:assert');\n{body}\n"})
    repo.commit()
    assert verdicts(verify(repo, "node --test")) == verdict
