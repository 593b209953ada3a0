"""`run`, `service` and `demo`."""

from typing import Any

import click

from forebay_cli.commands.options import (
    combined,
    json_option,
    port_option,
    service_options,
    store_options,
)

SERVICES = ("watcher", "parser", "validator", "writer", "api")


@click.command()
@click.option("--once", is_flag=True, help="End when all that is there has been dealt with.")
@combined(json_option, service_options, store_options)
def run(once: bool, as_json: bool, **options: Any) -> None:
    """Watch the inbox and other folders, with all services."""
    from forebay_cli import launch
    from forebay_cli.work import services as work

    if once:
        launch.finish(options, work.run_once, as_json)
    else:
        launch.keep_running(options, work.run_all, as_json)


@click.command()
@click.argument("name", type=click.Choice(SERVICES))
@combined(service_options, store_options)
def service(name: str, **options: Any) -> None:
    """Run one service, on Kafka and PostgreSQL."""
    from forebay_cli import launch
    from forebay_cli.work import services as work

    launch.keep_running(options, work.run_one, name)


@click.command()
@combined(port_option, store_options)
def demo(**options: Any) -> None:
    """Drop the example files in the inbox, and keep watching."""
    from forebay_cli import launch
    from forebay_cli.work.demo import run_demo

    launch.keep_running(options, run_demo, options)
