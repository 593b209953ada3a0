"""What can be struck, and how. Each fault returns the jobs that it caught in someone's hands."""

import asyncio
import contextlib
import json
import os
import re
import signal
import subprocess

from tests.harness import until

LEASE_SECONDS = 2
#: Long enough for the lease to run out and the sweep to notice.
FREEZE_SECONDS = 2 * LEASE_SECONDS


class Service:
    """A `forebay` process that is started again when it is killed, as a container would be."""

    def __init__(self, site, *arguments):
        self._site, self._arguments = site, arguments
        self.name = arguments[-1]
        self._start()

    def _start(self):
        self.process = self._site.start(*self._arguments)
        self.address, self._read_to, self._held = None, 0, {}

    def _read_log(self):
        with self.process.log.open("rb") as log:
            log.seek(self._read_to)
            lines = [line for line in log if line.endswith(b"\n")]
        self._read_to += sum(map(len, lines))
        for told in (json.loads(line) for line in lines if line.startswith(b"{")):
            if told["action"] == "stage_began":
                self._held[told["job_id"], told["stage"]] = True
            elif told["action"] == "stage_ended":
                self._held.pop((told["job_id"], told["stage"]), None)
            elif not self.address and (found := re.search(r"http://[\d.:]+", told["message"])):
                self.address = found[0]

    def jobs(self, stage=None):
        self._read_log()
        return {job for job, its_stage in self._held if stage in (None, its_stage)}

    def check_alive(self):
        code = self.process.poll()
        assert code is None, f"The {self.name} ended by itself with {code}: {self.process.log}"

    async def started(self):
        async def has_address():
            self.check_alive()
            self._read_log()
            return self.address

        await until(has_address, seconds=180)

    async def kill(self):
        self.check_alive()
        self.process.kill()
        self.process.wait()
        caught = self.jobs()
        self._start()
        return caught

    async def freeze(self):
        with _frozen([self.process.pid]):
            caught = self.jobs()
            await asyncio.sleep(FREEZE_SECONDS)
        return caught

    async def kill_importers(self):
        _signal(self._children(), signal.SIGKILL)
        return self.jobs("parsing")

    async def freeze_importers(self):
        with _frozen(self._children()):
            caught = self.jobs("parsing")
            await asyncio.sleep(FREEZE_SECONDS)
        return caught

    def _children(self):
        listing = subprocess.run(["pgrep", "-P", str(self.process.pid)], capture_output=True)
        return [int(pid) for pid in listing.stdout.split()]


class Server:
    """A throwaway PostgreSQL or Kafka. A fault in it touches the jobs of all services."""

    def __init__(self, name, server, services):
        self.name, self._server, self._services = name, server, services

    def jobs(self, stage=None):
        return set().union(*(service.jobs(stage) for service in self._services))

    async def started(self):
        await asyncio.to_thread(self._server.start)

    async def restart(self):
        caught = self.jobs()
        await asyncio.to_thread(self._server.stop)
        return caught

    async def crash(self):
        caught = self.jobs()
        if self.name == "kafka":
            os.kill(self._server.pid, signal.SIGKILL)
            await asyncio.to_thread(self._server.stop)
            return caught
        # An immediate shutdown: every backend quits, and what was not yet in the WAL is lost.
        pid_file = self._server.directory / "data" / "postmaster.pid"
        os.kill(int(pid_file.read_text().split()[0]), signal.SIGQUIT)
        await until(lambda: asyncio.sleep(0, not pid_file.exists()))
        return caught


def _signal(pids, number):
    for pid in pids:
        with contextlib.suppress(ProcessLookupError):
            os.kill(pid, number)


@contextlib.contextmanager
def _frozen(pids):
    _signal(pids, signal.SIGSTOP)
    try:
        yield
    finally:
        _signal(pids, signal.SIGCONT)
