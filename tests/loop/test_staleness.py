"""`status` and `report` agree on whether a stored verdict still holds."""

import pytest

CHANGES = {
    "a file": ({"README.md": "Changed."}, True, False),
    "a tracked held-out test": ({"specs/hidden/check.sh": "false"}, True, False),
    "the criteria": ({"specs/exit-criteria.md": "### Criterion A: New\nCommand to run: `false`\n"}, False, True),
    "nothing": ({}, False, False),
}


@pytest.mark.parametrize("change", CHANGES)
def test_a_verdict_is_stale_once_its_tree_or_its_criteria_change(repo, change):
    files, tree_changed, criteria_edited = CHANGES[change]
    repo.criteria("bash specs/hidden/check.sh")
    repo.write({"specs/hidden/check.sh": "true"})
    repo.commit()
    assert repo.skeptic("verify").status == 0
    repo.write(files)
    now = repo.skeptic("status", "--json").json
    assert (now["tree_changed"], now["criteria_edited"], now["verified"]) == (tree_changed, criteria_edited, not files)
    assert ("stale" in repo.skeptic("report").err) == bool(files)
