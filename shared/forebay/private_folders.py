"""Folders for users' data, which the machine's other users must not read."""

from pathlib import Path


def make_private(folder: Path) -> None:
    """Makes it and any missing above it, such as the home. One that exists stays as it is."""
    if not folder.parent.exists():
        make_private(folder.parent)
    folder.mkdir(mode=0o700, exist_ok=True)
