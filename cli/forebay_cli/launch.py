"""Runs a command's work: settings, logging, signals, and the exit code."""

import asyncio
import logging
import signal
import sys
from collections.abc import Callable, Coroutine, Mapping
from typing import Any, NoReturn

import click

from forebay.errors import OutageError, UsageError
from forebay.logs import about, log_to_stderr
from forebay.settings import Settings, load_settings

Work = Callable[..., Coroutine[Any, Any, int | None]]

WRONG_CALL = 2


def finish(options: Mapping[str, Any], work: Work, *arguments: object) -> NoReturn:
    """For work that ends by itself, and returns the exit code."""
    code, stopped_by = _run(options, work, arguments, "warning")
    if stopped_by:
        click.echo("Stopped. Each file was stored whole or not at all.", err=True)
    sys.exit(128 + stopped_by if stopped_by else code)


def keep_running(options: Mapping[str, Any], work: Work, *arguments: object) -> NoReturn:
    """For work that a signal is the proper end of."""
    sys.exit(_run(options, work, arguments, "info")[0])


def first_of(problem: BaseException) -> BaseException:
    while isinstance(problem, BaseExceptionGroup):
        problem = problem.exceptions[0]
    return problem


def _run(
    options: Mapping[str, Any], work: Work, arguments: tuple[object, ...], log_level: str
) -> tuple[int, int]:
    """The exit code, and the signal that stopped the work or else 0."""
    code = stopped_by = 0
    settings: Settings | None = None

    async def until_signalled() -> int:
        nonlocal settings
        settings = load_settings(options)
        log_to_stderr(settings.log_format, settings.log_level or log_level)
        working = asyncio.create_task(work(settings, *arguments))

        def stop(number: int) -> None:
            nonlocal stopped_by
            stopped_by = number
            working.cancel()
            # A second signal ends the process at once, which is safe too.
            signal.signal(number, signal.SIG_DFL)

        for number in (signal.SIGINT, signal.SIGTERM):
            asyncio.get_running_loop().add_signal_handler(number, stop, number)
        await asyncio.wait([working])
        return 0 if working.cancelled() else working.result() or 0

    try:
        code = asyncio.run(until_signalled())
    except* BrokenPipeError:
        stopped_by, code = 0, 1
    except* (UsageError, OutageError, OSError) as group:
        if settings and settings.log_format == "json":
            logging.getLogger("forebay").error("%s", first_of(group), extra=about("stopped"))
        else:
            click.echo(f"Error: {first_of(group)}", err=True)
        code = WRONG_CALL
    return code, stopped_by
