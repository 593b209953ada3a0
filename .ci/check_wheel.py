"""Meets Forebay as a stranger would: `python .ci/check_wheel.py PYTHON`.

Builds the wheel from the sdist, installs it without extras in a new environment of PYTHON outside
the checkout, and runs the demo there, as `nobody` if this is root.
"""

import os
import re
import shutil
import signal
import subprocess
import sys
import tempfile
import time
import tomllib
import zipfile
from collections.abc import Callable
from pathlib import Path

import httpx
from packaging.requirements import Requirement
from packaging.utils import canonicalize_name

CHECKOUT = Path(__file__).resolve().parents[1]
PYPROJECT = tomllib.loads((CHECKOUT / "pyproject.toml").read_text())
PACKAGES = [
    CHECKOUT / p for p in PYPROJECT["tool"]["hatch"]["build"]["targets"]["wheel"]["packages"]
]
CONSOLE = CHECKOUT / "services/api/forebay_api/console"
PIP = (sys.executable, "-m", "pip", "--disable-pip-version-check")
AS_NOBODY = ("setpriv", "--reuid=nobody", "--regid=nogroup", "--clear-groups")
PATIENCE_SECONDS = 120
JOBS = {
    "exercise.rep": "committed",
    "faulty_patrol.rep": "rejected",
    "river_gauges.csv": "committed",
    "weather_station.dat": "committed",
}


def main(python: str) -> None:
    os.umask(0o022)
    with tempfile.TemporaryDirectory(prefix="forebay-wheel-") as name:
        scratch = Path(name)
        scratch.chmod(0o755)
        wheel = build(scratch)
        check_contents(wheel)
        install(wheel, python, scratch / "environment")
        check_demo(scratch / "environment/bin/forebay", scratch / "home")
    print(f"{wheel.name} installs, and runs the demo and the console.")


def build(folder: Path) -> Path:
    output_of(sys.executable, "-m", "hatchling", "build", "-t", "sdist", "-d", folder)
    [sdist] = folder.glob("*.tar.gz")
    options = ("--no-deps", "--no-build-isolation", "--no-cache-dir", "--wheel-dir", folder)
    output_of(*PIP, "wheel", *options, sdist)
    [wheel] = folder.glob("*.whl")
    return wheel


def check_contents(wheel: Path) -> None:
    with zipfile.ZipFile(wheel) as archive:
        names = set(archive.namelist())
    assert any(name.endswith(".dist-info/licenses/LICENSE") for name in names)
    shipped = {name for name in names if ".dist-info/" not in name}
    written = {
        str(path.relative_to(package.parent))
        for package in PACKAGES
        for path in package.rglob("*")
        if path.is_file() and "__pycache__" not in path.parts
    }
    assert shipped == written, f"Only in the wheel or the checkout: {shipped ^ written}"
    assert "forebay/py.typed" in shipped
    assert all(name.startswith("forebay") for name in shipped)


def install(wheel: Path, python: str, environment: Path) -> None:
    output_of(python, "-m", "venv", "--without-pip", environment)
    pip = (*PIP, "--python", environment / "bin/python")
    output_of(*pip, "install", "--constraint", CHECKOUT / "constraints.txt", wheel)
    installed = names_in(output_of(*pip, "list", "--format=freeze").split())
    extras = PYPROJECT["project"]["optional-dependencies"]
    optional = names_in(
        [need for extra in extras.keys() - {"all", "dev"} for need in extras[extra]]
    )
    # As they are absent, the demo also shows that it imports none of them.
    assert not installed & optional, f"The base install brings {installed & optional}"


def check_demo(forebay: Path, home: Path) -> None:
    home.mkdir()
    if is_root := os.geteuid() == 0:
        shutil.chown(home, "nobody")
    log = home.with_name("demo.log")
    with log.open("w") as output:
        demo = subprocess.Popen(
            [*(AS_NOBODY if is_root else ()), str(forebay), "demo", "--port", "0"],
            cwd=home,
            env={"HOME": str(home), "PATH": os.defpath},
            stdout=output,
            stderr=output,
        )

    def wait_until(is_so: Callable[[], object]) -> None:
        deadline = time.monotonic() + PATIENCE_SECONDS
        while not is_so():
            assert demo.poll() is None, "The demo has ended."
            assert time.monotonic() < deadline, "The demo did not get that far in time."
            time.sleep(0.2)

    try:
        wait_until(lambda: "http://" in log.read_text())
        address = re.findall(r"http://\S+", log.read_text())[0]
        with httpx.Client(base_url=address, timeout=PATIENCE_SECONDS, trust_env=False) as client:
            wait_until(lambda: statuses(client) == JOBS)
            check_console(client)
        assert (home / "forebay-data/forebay.db").stat().st_uid != 0
        demo.send_signal(signal.SIGINT)
        assert demo.wait(PATIENCE_SECONDS) == 0
        assert "Traceback" not in log.read_text()
    finally:
        demo.kill()
        demo.wait()
        print(log.read_text(), end="")


def statuses(client: httpx.Client) -> dict[str, str]:
    jobs = client.get("/jobs").raise_for_status().json()["items"]
    return {job["file"]: job["status"] for job in jobs}


def check_console(client: httpx.Client) -> None:
    assert client.get("/").content == (CONSOLE / "index.html").read_bytes()
    for path in CONSOLE.rglob("*.*"):
        served = client.get(f"/console/{path.relative_to(CONSOLE)}")
        assert served.content == path.read_bytes(), path
    channel = {"west": -6, "south": 48, "east": 2, "north": 52}
    assert client.get("/map/coastline", params=channel).raise_for_status().json()["rings"]


def names_in(requirements: list[str]) -> set[str]:
    return {canonicalize_name(Requirement(text).name) for text in requirements}


def output_of(*command: str | Path) -> str:
    return subprocess.check_output(command, cwd=CHECKOUT, text=True)


if __name__ == "__main__":
    main(*sys.argv[1:])
