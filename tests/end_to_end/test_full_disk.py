"""`forebay run` with its home on a small file system, which only that process can see."""

import asyncio
import contextlib
import shutil
import subprocess
from pathlib import Path

import httpx
import pytest

from tests.end_to_end.processes import FOREBAY
from tests.harness import track, until

LINES = 20_000
ON_SMALL_DISK = ["unshare", "-rm", "sh", "-c", 'mount -t tmpfs -o size=64m none "$0" && exec "$@"']


def leave_free(ballast, size):
    ballast.unlink(missing_ok=True)
    ballast.write_bytes(bytes(shutil.disk_usage(ballast.parent).free - size))


async def test_work_waits_for_room_and_then_goes_on(tmp_path):
    if not shutil.which("unshare") or subprocess.call([*ON_SMALL_DISK, tmp_path, "true"]):
        pytest.skip("This user may not mount a file system.")
    home, drop, log = tmp_path / "home", tmp_path / "drop", tmp_path / "log"
    home.mkdir()
    drop.mkdir()
    # The folder is on another disk, so that files can be dropped all the while.
    settings = tmp_path / "forebay.toml"
    settings.write_text(f'[[folders]]\nname = "drop"\npath = "{drop}"\n')
    start = ["sh", "-c", f'cp "{settings}" "{home}" && exec "$@"', "sh", FOREBAY, "run"]
    command = [*ON_SMALL_DISK, home, *start, "--home", home, "--port", "0"]

    async def logged(text):
        async def search():
            assert process.poll() is None, log.read_text()
            return [line for line in log.read_text().splitlines() if text in line]

        return await until(search)

    with (
        log.open("w") as output,
        subprocess.Popen(command, stderr=output) as process,
        contextlib.ExitStack() as stack,
    ):
        stack.callback(process.terminate)
        address = (await logged("http://"))[0].partition("http://")[2].split()[0]
        client = stack.enter_context(httpx.Client(base_url=f"http://{address}"))
        seen = Path(f"/proc/{process.pid}/root{home}")
        content = track(*((minute, 1) for minute in range(LINES)))

        leave_free(seen / "ballast", 0)
        (drop / "large.rep").write_text(content)
        assert client.post("/files", files={"file": ("a.rep", "a")}).status_code == 503
        await asyncio.sleep(1)

        # Room for the snapshot but not for the batches.
        leave_free(seen / "ballast", len(content) + 500_000)
        await logged("large.rep has to wait")
        (drop / "bad.rep").write_text(track((0, "deep")))
        (seen / "ballast").unlink()
        await logged("committed")
        await logged("rejected")
        jobs = {job["file"]: job for job in client.get("/jobs").json()["items"]}
        assert jobs.keys() == {"large.rep", "bad.rep"}
        assert jobs["large.rep"]["counts"]["states"] == LINES
        assert "line 1" in next(seen.glob("reports/bad.rep.*")).read_text()
    assert "Traceback" not in log.read_text()
