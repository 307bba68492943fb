import json

import pytest
import tomlkit
import yaml

from skeptic_agents.claims import load_card
from skeptic_agents.claims.cards import Source, read_card
from skeptic_agents.errors import UsageError
from tests.support.panels import card

FULL = card(
    claim_id="c1",
    guarantees=["g"],
    non_guarantees=["n"],
    assumptions=["a"],
    possible_conflicts=["p"],
    evidence_list=[{"file": "a.md", "section": "Limits"}, {"command": "false", "exit": 0}],
    verification_complexity="level-3-high-stakes",
    domain_axes=["edge-case"],
    consensus_rule="weighted",
    weights={"edge-case": 2.0},
    schema_context="s",
    upstream_note="u",
    statement_kind="assertion",
)


@pytest.mark.parametrize(("suffix", "write"), [("yaml", yaml.safe_dump), ("json", json.dumps), ("toml", tomlkit.dumps)])
def test_a_card_reads_the_same_in_every_format(tmp_path, suffix, write):
    (tmp_path / f"card.{suffix}").write_text("\ufeff" + write(FULL))
    assert load_card(tmp_path / f"card.{suffix}").as_data() == FULL


def test_the_card_may_be_nested_with_the_other_inputs_beside_it():
    read = read_card({"claim_card": card(claim_id=7), "evidence": "more.txt", "verification-complexity": 1})
    assert (read.claim_id, read.level) == ("7", 1)
    assert [each.file for each in read.evidence_list] == ["log.txt", "more.txt"]


@pytest.mark.parametrize(
    ("text", "fields"),
    [
        ("docs/a b.md", {"file": "docs/a b.md"}),
        ("a.py:3-9", {"file": "a.py", "lines": "3-9"}),
        ("a.md#Limits", {"file": "a.md", "section": "Limits"}),
        ("https://h.test:8/a#b", {"url": "https://h.test:8/a#b"}),
        ("$ make bench", {"command": "make bench"}),
    ],
)
def test_plain_text_will_do_as_evidence(text, fields):
    assert Source.model_validate(text).model_dump(exclude_defaults=True) == fields


@pytest.mark.parametrize(
    ("fields", "said"),
    [
        ({"claim_text": None}, "claim-text is missing"),
        ({"claim_text": " "}, "claim-text cannot be"),
        ({"claim_text": ["a"]}, "claim-text is wrong"),
        ({"claim_type": "vibes"}, "claim-type cannot be 'vibes'.*'empirical'"),
        ({"verification_complexity": "level-9"}, "verification-complexity cannot be"),
        ({"consensus_rule": "most"}, "consensus-rule cannot be"),
        ({"guarantees": 3}, "guarantees cannot be 3. Give a list"),
        ({"assumptions": [{"a": "b"}]}, "assumptions, item 1"),
        ({"guarantee": ["g"]}, "guarantee is not a field. Did you mean guarantees"),
        ({"evidence_list": ["a", {"file": "a", "url": "b"}]}, "evidence-list, item 2.*exactly one"),
        ({"evidence_list": [{"file": "a", "lines": "x"}]}, "evidence-list, item 1, lines"),
        ({"evidence_list": [4]}, "evidence-list, item 1"),
        ({"weights": {"edge-case": 0}}, "weights, edge-case"),
        ({"weights": {"luck": 1}}, "weights, luck"),
    ],
)
def test_a_malformed_card_names_the_field(fields, said):
    with pytest.raises(UsageError, match=said):
        read_card(card(**fields))


@pytest.mark.parametrize(
    ("name", "content"),
    [
        ("a.yaml", b"a: [1"),
        ("a.json", b"{"),
        ("a.toml", b"a ="),
        ("a.yaml", b""),
        ("a.yaml", b"- 1"),
        ("a", b"\xff\x00"),
    ],
)
def test_a_file_that_is_no_card_is_named(tmp_path, name, content):
    (tmp_path / name).write_bytes(content)
    with pytest.raises(UsageError, match=rf"{name} (cannot be read|is not a claim card)"):
        load_card(tmp_path / name)


def test_a_source_may_be_labelled_and_give_a_short_form():
    sources = [{"id": "e1", "type": "file", "source": "a.py:3"}, {"kind": "command", "source": "make"}]
    read = read_card(card(evidence_list=sources)).as_data()
    assert read["evidence-list"] == [{"file": "a.py", "lines": "3"}, {"command": "make"}]


def test_a_schema_may_have_dates_for_keys():
    assert "2026" in read_card(card(schema_context=yaml.safe_load("2026-01-01: first"))).schema_context
