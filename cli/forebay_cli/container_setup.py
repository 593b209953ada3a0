"""Runs before the services of docker-compose.yml, to give them their secrets and folders."""

import os
import secrets
from pathlib import Path

import click

from forebay.blobs import sync
from forebay.drafts import write_whole

#: Made now, so that users see where things go.
FOLDERS = ("inbox", "formats", "plugins", "registry", "reports")
#: Those that services write to.
WRITTEN = (".", "formats", "reports")

_folder = click.Path(exists=True, file_okay=False, path_type=Path)


def _ids(owner: str) -> tuple[int, int]:
    user, group = map(int, owner.split(":"))
    return user, group


@click.command()
@click.option("--home", type=_folder, envvar="FOREBAY_HOME", required=True)
@click.option("--owner", type=_ids, metavar="UID:GID", required=True)
@click.option("--blobs", type=_folder, required=True)
@click.option("--database", metavar="HOST:PORT", required=True)
@click.option("--database-secrets", type=_folder, required=True)
@click.option("--api-secrets", type=_folder, required=True)
def main(
    home: Path,
    owner: tuple[int, int],
    blobs: Path,
    database: str,
    database_secrets: Path,
    api_secrets: Path,
) -> None:
    for volume in (blobs, database_secrets, api_secrets):
        _hand_over(volume, owner)
    # Docker made it just now. A home that anybody else made is theirs, and stays so.
    if home.stat().st_uid == 0 and not any(home.iterdir()):
        os.chown(home, *owner)
    os.setgid(owner[1])
    os.setuid(owner[0])

    for folder in (home / name for name in WRITTEN):
        if folder.exists() and not os.access(folder, os.R_OK | os.W_OK | os.X_OK):
            raise click.ClickException(
                f"User {owner[0]} cannot write to {folder}, which belongs to user"
                f" {folder.stat().st_uid}. Set HOST_UID and HOST_GID in .env, or change its owner."
            )
    for name in FOLDERS:
        (home / name).mkdir(0o700 if name == "reports" else 0o777, exist_ok=True)

    os.umask(0o077)
    password = _written_once(database_secrets / "password", secrets.token_hex(24))
    _written_once(database_secrets / "url", f"postgresql://forebay:{password}@{database}/forebay")
    _written_once(api_secrets / "token", secrets.token_hex(24))
    click.echo("For the console's token, run: docker compose exec api cat /run/secrets/api/token")


def _hand_over(volume: Path, owner: tuple[int, int]) -> None:
    if (volume.stat().st_uid, volume.stat().st_gid) != owner:
        # The top is last, so that an interrupted run is taken up again.
        for path in volume.rglob("*"):
            os.chown(path, *owner, follow_symlinks=False)
        os.chown(volume, *owner)


def _written_once(path: Path, secret: str) -> str:
    if not path.exists():
        write_whole(path, f"{secret}\n")
        sync(path)
        sync(path.parent)
    return path.read_text().strip()


if __name__ == "__main__":
    main()
