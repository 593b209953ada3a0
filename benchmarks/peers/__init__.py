"""What Forebay is compared with. The `*_load` and `parse_only` scripts run in `.cache/peers`."""

import subprocess
import sys
from pathlib import Path

SCRIPTS = Path(__file__).parent
_HOME = SCRIPTS.parents[1] / ".cache" / "peers"


def install() -> None:
    """In an environment of their own, so that their dependencies stay out of ours.

    If that fails, the rows of the peers say so.
    """
    wanted, installed = SCRIPTS / "requirements.txt", _HOME / "installed.txt"
    if installed.exists() and installed.read_text() == wanted.read_text():
        return
    subprocess.run([sys.executable, "-m", "venv", "--clear", _HOME], check=True)
    pip = (_HOME / "bin" / "pip", "install", "--quiet", "--only-binary=:all:", "-r", wanted)
    if subprocess.run(pip, stdout=sys.stderr).returncode == 0:
        installed.write_text(wanted.read_text())


def command(script: str, *arguments: str | Path) -> list[str | Path]:
    return [_HOME / "bin" / "python", SCRIPTS / script, *arguments]
