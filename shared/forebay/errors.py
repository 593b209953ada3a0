"""Exceptions whose type says who has to act."""

import shlex
import sys


class UsageError(Exception):
    """The call or the settings are wrong. The message is for the user."""


class NotFoundError(UsageError):
    """The call names a job or folder that does not exist."""


class ForbiddenError(UsageError):
    """The caller's token does not allow it."""


class WrongStateError(UsageError):
    """The job is not in a state that allows what was asked."""


class OutageError(Exception):
    """The database, broker or disk is unavailable or busy. Wait, then try again."""


class RefusedError(OutageError):
    """A password or certificate was not accepted. That ends a start, and is waited out later."""


class FileError(Exception):
    """The file is at fault, and cannot be read any further."""

    def __init__(
        self, message: str, *, rule: str, line: int | None = None, field: str | None = None
    ) -> None:
        super().__init__(message)
        self.rule = rule
        self.line = line
        self.field = field


class SetupError(Exception):
    """The installation is at fault, in a way that trying again cannot mend."""


class WordedCrashError(Exception):
    """Stands in for a plug-in's exception that held a credential. Its message is complete."""


def how_to_install(extra: str) -> str:
    """Ends the message about a library that is missing.

    It names the extra's libraries: `forebay[extra]` could fetch a stranger's package of that name.
    """
    from importlib.metadata import requires

    marker = f"; extra == '{extra}'"
    needs = [need.removesuffix(marker) for need in requires("forebay") or [] if marker in need]
    command = shlex.join([sys.executable, "-m", "pip", "install", *needs])
    return f"Add the extra {extra!r} with: {command}"
