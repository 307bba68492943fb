"""The errors that reach a user. Each message says what happened and what to do."""


class SkepticError(Exception):
    """Base of every expected error."""

    exit_status = 3


class UsageError(SkepticError):
    """A wrong call, or broken criteria: the person has something to mend."""

    exit_status = 2


class CriteriaError(UsageError):
    """Its message may quote the criteria, so it is not for the coder."""


class Outage(SkepticError):
    """Something that we depend on failed, so the work could not be verified."""


class BudgetSpent(SkepticError):
    """A limit on time, tokens or money was reached."""

    exit_status = 1
