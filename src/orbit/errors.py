"""The errors that orbit shows to its user."""


class OrbitError(Exception):
    """Something the user can put right. The message is one line: the cause, then the remedy."""

    exit_code = 1


class UsageError(OrbitError):
    """The command line is wrong."""

    exit_code = 2
