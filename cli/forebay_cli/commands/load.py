"""`forebay load`, with the flags of the Project Loader."""

from collections.abc import Callable
from typing import Any

import click

from forebay_cli.commands.options import Command, combined, json_option, set_option, store_options

_TAKE_SEVERAL = ("--data", "--pattern")
_POSITIVE = click.IntRange(1, 2**31 - 1)


class _SeveralValues(click.Command):
    """Reads `--data a b` as `--data a --data b`, which is all that click knows."""

    def parse_args(self, ctx: click.Context, args: list[str]) -> list[str]:
        spread: list[str] = []
        flag = ""
        for word in args:
            if word.startswith("-"):
                flag = word.partition("=")[0]
            elif flag in _TAKE_SEVERAL and spread[-1] != flag:
                spread.append(flag)
            spread.append(word)
        return super().parse_args(ctx, spread)


def _flag(name: str, text: str) -> Callable[[Command], Command]:
    return click.option(name, is_flag=True, help=text)


def _number(name: str, text: str, kind: click.IntRange = _POSITIVE) -> Callable[[Command], Command]:
    return click.option(name, type=kind, metavar="N", help=text)


@click.command(cls=_SeveralValues)
@click.option("--domain", required=True, metavar="NAME", help="The schema that gets the tables.")
@click.option("--data", multiple=True, metavar="PATH...", help="Files, directories or archives.")
@click.option("--pattern", multiple=True, metavar="GLOB...", help="Only files that match any.")
@click.option("--registry", metavar="PATH", help="A YAML file, or a directory or archive of them.")
@click.option(
    "--table",
    "-t",
    multiple=True,
    metavar="NAME[=GLOB]",
    help="Gather all files, or those that match, into this table. Repeat it with patterns.",
)
@click.option("--dryrun", "--dry-run", is_flag=True, help="Write the registry, and load nothing.")
@_flag("--reset", "Replace tables that exist, if their files load.")
@_flag("--drop", "First drop the domain's tables, or only those of --table.")
@_flag("--incremental", "Make no job for a file that is already loaded.")
@_flag("--sloppy", "Leave tables that exist as they are.")
@_number("--limit", "Load at most N rows of each file or sheet.", click.IntRange(0, 2**31 - 1))
@_number("--max-rejected-rows", "Set up to N bad rows of a file aside.", click.IntRange(min=0))
@_number("--page", "Send the database at most N rows at a time.")
@_number("--buffer", "Read N rows at a time from FST files.")
@_number("--log", "Print a line of progress for every N rows loaded.")
@_number("--threads", "Work on N files at a time.", click.IntRange(1, 64))
@click.option(
    "--parallelization",
    type=click.Choice(["lines", "files", "none"]),
    default="lines",
    help="none works on one file at a time.",
)
@_flag("--autocommit", "Changes nothing: each file is always committed by itself.")
@_flag("--verbose", "Also print each table's columns and types.")
@combined(set_option, json_option, store_options)
def load(given: dict[str, str], as_json: bool, **flags: Any) -> None:
    """Load files, directories or archives as tables, with their types inferred."""
    from forebay_cli import launch
    from forebay_cli.loader_config import LoaderConfig
    from forebay_cli.work import load as work

    config = LoaderConfig(**flags, settings=given)
    launch.finish(config.options(), work.load_and_print, config, as_json)
