"""Finds the criteria in a Markdown document."""

import re

from skeptic_agents.criteria.building import Document, Draft
from skeptic_agents.criteria.labels import fields_of, label_of
from skeptic_agents.criteria.outline import plain, scan


def read_markdown(text: str, path: str) -> Document:
    lines, rows = scan(text), text.split("\n")
    heads = [
        i for i, line in enumerate(lines) if line.kind == "heading" and re.match(r"(?i)criterion\b", plain(line.text))
    ]
    top = fields_of(lines[: heads[0]] if heads else lines)
    document = Document(next((each.text.partition("\n")[0] for each in top if each.name == "task"), None))
    document.settings = [each for each in top if each.name in ("setup", "teardown", "tests may change")]
    for start in heads:
        end = start + 1
        while end < len(lines) and (lines[end].kind != "heading" or label_of(lines[end]) not in ("", "demands")):
            end += 1
        title = plain(lines[start].text)
        id, _, name = title[9:].partition(":")
        last = lines[end].number - 1 if end < len(lines) else len(rows)
        verbatim = "\n".join(rows[lines[start].number - 1 : last]).strip()
        fields = fields_of(lines[start + 1 : end])
        document.drafts.append(
            Draft(id.strip(), name.strip(), lines[start].number, verbatim, fields, "DEFERRED" in title, True, True)
        )
    return document
