"""`token`."""

import json
import secrets

import click

from forebay.errors import UsageError
from forebay.privacies import clearance_of
from forebay.settings import Settings
from forebay.settings_file import SETTINGS_FILE, validated
from forebay.tokens import Token, digest_of
from forebay_cli import assembly


async def print_token(settings: Settings, name: str, write: bool, privacy: str) -> None:
    if any(other.name == name for other in settings.tokens):
        raise UsageError(f"There is a token {name!r} already. Remove it from {SETTINGS_FILE}.")
    secret, access = f"forebay_{secrets.token_urlsafe(32)}", "write" if write else "read"
    keys = {"name": name, "sha256": digest_of(secret), "access": access, "privacy": privacy}
    async with assembly.open_database(settings) as db:
        await clearance_of(db.read, validated(Token, keys, "The token"))
    click.echo(f"The token, which is not shown again: {secret}", err=True)
    click.echo(_what_it_sees(privacy), err=True)
    click.echo(f"Add this to {settings.home / SETTINGS_FILE}, and restart Forebay:", err=True)
    click.echo("\n[[tokens]]")
    for key, value in keys.items():
        click.echo(f"{key} = {json.dumps(value, ensure_ascii=False)}")


def _what_it_sees(privacy: str) -> str:
    if privacy.lower() == "all":
        return "It sees data of every privacy."
    return (
        f"It sees data up to the privacy {privacy}, and files are Private by default."
        " For more, raise 'privacy' below, or give --privacy; 'all' is the highest."
    )
