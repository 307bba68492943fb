"""The few lines that end a run in a terminal."""

from skeptic_agents.records import Run, Verdict
from skeptic_agents.reports import facts
from skeptic_agents.wording import one_line


def summary(run: Run) -> str:
    """Plain text, with no final newline."""
    findings = facts.findings(run)
    width = max((len(finding.verdict) for finding in findings), default=0)
    verdicts = []
    for finding in findings:
        verdicts.append(f"{finding.verdict:<{width}}  {one_line(finding.id)}: {one_line(finding.name, 120)}")
        if finding.verdict is not Verdict.PASS:
            whose = f" (the {finding.owner}'s gap)" if finding.owner else ""
            verdicts.append(f"{'':<{width}}  {one_line(finding.reason, 800)}{whose}")
    blocks = [
        one_line(f"BLOCK  {facts.place(each)}: {each.message} ({each.kind}, id {each.id})")
        for each in run.integrity
        if each.stands
    ]
    notes = [f"Note: {one_line(caveat)}" for caveat in facts.caveats(run)]
    if leads := sum(each.severity == "note" and not each.settled_by for each in run.integrity):
        notes.append(f"Note: integrity notes that do not block, listed in the report: {leads}.")
    advice, error = one_line(facts.advice(run)), one_line(facts.error(run) or "")
    ending = [
        f"Isolation: {facts.isolation(run)}",
        f"Overall: {one_line(facts.overall(run))}",
        f"Error: {error}" if error not in advice else "",
        advice,
    ]
    return "\n\n".join("\n".join(filter(None, part)) for part in (verdicts, blocks, notes, ending) if part)
