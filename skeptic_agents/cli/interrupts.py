"""Ctrl-C counts only while a command works, so that it always gives one answer and a true exit status."""

import signal

_STOPPING = (signal.SIGINT, signal.SIGTERM, signal.SIGHUP)


def postpone() -> None:
    """Until `allow`. In the middle of an import, it would end in a traceback or be lost."""
    signal.pthread_sigmask(signal.SIG_BLOCK, _STOPPING)


def allow() -> None:
    for each in _STOPPING:
        # A shell starts background jobs with SIGINT ignored. A closed terminal gets its teardown too; nohup is kept.
        if each != signal.SIGHUP or signal.getsignal(each) is signal.SIG_DFL:
            signal.signal(each, signal.default_int_handler)
    signal.pthread_sigmask(signal.SIG_UNBLOCK, _STOPPING)


def too_late() -> None:
    """The result is known, and only has to be printed."""
    signal.signal(signal.SIGINT, signal.SIG_IGN)
