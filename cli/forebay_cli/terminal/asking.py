"""Puts a held job's questions to the person at the terminal."""

import asyncio
import sys

import click

from forebay.errors import UsageError
from forebay.file_settings import check_file_settings
from forebay.jobs import Question
from forebay.ledger import resume
from forebay.ledger.entry import Entry
from forebay.runtime import Runtime


def is_interactive() -> bool:
    return sys.stdin.isatty() and sys.stdout.isatty()


async def ask_about(runtime: Runtime, entry: Entry) -> bool:
    """Whether the job goes on. It stays held if a question is left open."""
    if await resume.resume_if_answered(runtime, entry):
        return True
    if entry.awaited:
        return False
    click.echo(f"{entry.file} needs answers. Enter alone leaves it held.")
    answers: dict[str, str] = {}
    for question in entry.remarks.questions:
        if not (answer := await _answer_to(question)):
            return False
        answers |= answer
    remember = False
    if folder := entry.answers_folder:
        reply = await _line(f"Remember this for all files in {folder}? [y/N] ")
        remember = reply.lower() in ("y", "yes")
    await resume.answer(runtime, entry.id, answers, for_folder=remember)
    return True


async def _answer_to(question: Question) -> dict[str, str]:
    click.echo(f"  {question.message}")
    example = f" (such as {question.suggestion})" if question.suggestion else ""
    while text := await _line(f"  {question.key}{example}: "):
        try:
            return check_file_settings({question.key: text})
        except UsageError as problem:
            click.echo(f"  {problem}")
    return {}


async def _line(prompt: str) -> str:
    """Without blocking the event loop, which has other files to see to and leases to renew."""
    click.echo(prompt, nl=False)
    loop, typed = asyncio.get_running_loop(), asyncio.Event()
    loop.add_reader(sys.stdin, typed.set)
    try:
        await typed.wait()
    finally:
        loop.remove_reader(sys.stdin)
    return sys.stdin.readline().strip()
