"""`catalogue`."""

import click

from forebay.catalogue.model import CHOICES
from forebay.settings import Settings


async def print_catalogue(settings: Settings) -> None:
    declared = settings.catalogue
    for table in ("locations", "location_sets", "variables", "rule_sets"):
        click.echo(f"{table}: {len(getattr(declared, table)):,}")
    for key, table in CHOICES.items():
        click.echo(f"{key}: {', '.join(getattr(declared, table)) or 'none'}")
    for folder in settings.folders:
        click.echo(f"folder {folder.name}: {folder.path}")
    for notice in declared.notices:
        click.echo(notice)
