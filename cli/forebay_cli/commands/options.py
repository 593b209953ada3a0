"""Options that several commands share."""

from collections.abc import Callable
from typing import Any, TypeVar

import click

from forebay.errors import UsageError
from forebay.formats.setting import resolved_format

Command = TypeVar("Command", bound=Callable[..., None])


def combined(*decorators: Callable[[Any], Any]) -> Callable[[Command], Command]:
    def decorate(command: Command) -> Command:
        for decorator in reversed(decorators):
            command = decorator(command)
        return command

    return decorate


def pairs(context: click.Context, option: click.Parameter, texts: list[str]) -> dict[str, str]:
    if wrong := [text for text in texts if "=" not in text]:
        raise click.BadParameter(f"write {wrong[0]!r} as KEY=VALUE")
    given = {key.strip(): value for key, _, value in (text.partition("=") for text in texts)}
    if format_value := _format(context, option, given.get("format")):
        given["format"] = format_value
    return given


def _format(context: click.Context, option: click.Parameter, text: str | None) -> str | None:
    try:
        return text and resolved_format(text)
    except UsageError as problem:
        raise click.BadParameter(str(problem)) from None


store_options = combined(
    click.option("--home", metavar="DIR", help="Forebay's own folder.  [default: ./forebay-data]"),
    click.option(
        "--db",
        metavar="TARGET",
        help="A SQLite path, postgresql:// URL or .ini file.  [default: forebay.db in the home]",
    ),
    click.option("--connection", metavar="SECTION", help="The section of the .ini file."),
)
port_option = click.option("--port", type=int, help="0 takes any free port.  [default: 8000]")
kafka_option = click.option("--kafka", metavar="HOSTS", help="Kafka brokers, as host:port,...")
service_options = combined(
    port_option,
    click.option("--host", help="The address to listen on.  [default: 127.0.0.1]"),
    kafka_option,
    click.option("--workers", type=int, help="Files that each stage works on at a time."),
)
json_option = click.option("--json", "as_json", is_flag=True, help="Print JSON, one item a line.")
skip_option = click.option("--skip-validation", is_flag=True, help="As --set validation=none.")
set_option = click.option(
    "--set",
    "given",
    multiple=True,
    metavar="KEY=VALUE",
    callback=pairs,
    help="A folder setting or an answer, such as timezone=UTC.",
)
format_option = click.option(
    "--format",
    "format_name",
    metavar="FILE|NAME",
    callback=_format,
    help="Read the files by this format file, or as the format of this name.",
)
