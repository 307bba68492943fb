"""Which headings are one criterion, which hold a list of them, and which are asides."""

import pytest

from tests.support.criteria import commands, problems, read


def names(text):
    return [each.name for each in read(text).items]


@pytest.mark.parametrize("heading", ["Order history", "Cart summary", "Background jobs", "9. EC2 hosting"])
def test_a_feature_is_not_mistaken_for_an_aside_or_an_id(heading):
    assert names(f"# Acceptance Criteria\n## {heading}\n- It loads\n- It sorts\n") == ["It loads", "It sorts"]


@pytest.mark.parametrize(
    "heading", ["Revision history", "Known gaps", "Assumptions and limits", "Preferred tools", "Anti-DoD"]
)
def test_an_aside_among_criteria_is_not_counted(heading):
    assert names(f"# Acceptance Criteria\n- It loads\n## {heading}\n- `./profile.sh`\n") == ["It loads"]


@pytest.mark.parametrize("heading", ["Search acceptance", "Критерии выхода", "通过标准", "Release gates"])
def test_other_names_for_a_list_of_criteria(heading):
    assert names(f"# Search\n## Design\n- An index\n## {heading}\n- It loads\n") == ["It loads"]


@pytest.mark.parametrize(("heading", "id"), [("NET-01 Offline", "NET-01"), ("K1 - Offline", "K1"), ("2. Offline", "2")])
def test_a_numbered_heading_with_an_expected_result_is_one_criterion(heading, id):
    (criterion,) = read(f"# Plan\n## {heading}\n- Input: no network\n- Expected: a banner\n").items
    assert (criterion.id, criterion.name, criterion.pass_text) == (id, "Offline", "a banner")


@pytest.mark.parametrize(
    ("item", "inner", "read_too"),
    [("-", "Definition of Done", True), ("- [ ]", "Acceptance Criteria", True), ("-", "Acceptance Criteria", False)],
)
def test_a_list_that_the_title_announces_is_read_or_warned_of(item, inner, read_too):
    criteria = read(f"# Acceptance Criteria\n## Promises\n{item} It loads\n## {inner}\n- It is reviewed\n")
    assert (len(criteria.items), problems(criteria)) == ((2, []) if read_too else (1, [(3, "warning")]))


def test_an_exit_gate_below_a_list_counts():
    assert names("# Exit Criteria\n## Maps\n- [ ] It loads\n\n**Exit gate:** It pans\n") == ["It loads", "It pans"]


def test_a_watcher_is_not_run_unasked():
    assert commands(read("## Exit Criteria\n- `npm run test:watch` passes\n")) == {"1": None}
