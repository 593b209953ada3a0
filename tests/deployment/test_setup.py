"""The compose file's first step."""

import os
import subprocess
import sys
import tempfile
from pathlib import Path

import pytest

VOLUMES = ("blobs", "database-secrets", "api-secrets")
as_root = pytest.mark.skipif(os.getuid() != 0, reason="only root can change a folder's owner")


@pytest.fixture
def root():
    """Not `tmp_path`, which other users cannot enter."""
    with tempfile.TemporaryDirectory() as name:
        Path(name).chmod(0o755)
        for folder in ("home", *VOLUMES):
            Path(name, folder).mkdir(0o755)
        yield Path(name)


def set_up(root, owner=None):
    command = [sys.executable, "-m", "forebay_cli.container_setup", "--database=postgres:5432"]
    command += [f"--{name}={root / name}" for name in ("home", *VOLUMES)]
    command += [f"--owner={owner or f'{os.getuid()}:{os.getgid()}'}"]
    return subprocess.run(command, capture_output=True, text=True)


def secrets_in(root):
    return {path.name: path.read_text().strip() for path in root.glob("*-secrets/*")}


def test_secrets_are_random_private_and_made_once(root):
    told = set_up(root).stdout
    made = secrets_in(root)
    assert made["url"] == f"postgresql://forebay:{made['password']}@postgres:5432/forebay"
    assert {path.stat().st_mode & 0o777 for path in root.glob("*-secrets/*")} == {0o600}
    assert not any(secret in told for secret in made.values())

    (root / "api-secrets" / "token").unlink()
    assert set_up(root).returncode == 0
    again = secrets_in(root)
    assert again.pop("token") not in made.values()
    assert again.items() < made.items()


@as_root
def test_a_new_home_is_handed_over_but_somebodys_is_not_taken(root):
    assert set_up(root, "1000:1000").returncode == 0
    assert {path.stat().st_uid for path in root.rglob("*")} == {1000}

    refused = set_up(root, "1001:1001")
    assert refused.returncode == 1
    assert "belongs to user 1000. Set HOST_UID" in refused.stderr
    assert (root / "home").stat().st_uid == 1000

    assert set_up(root, "1000:1000").returncode == 0
    assert {path.stat().st_uid for path in root.rglob("*")} == {1000}
