"""The five services as separate processes, on Kafka and PostgreSQL."""

import contextlib
import os
import secrets
import subprocess
import time
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

import httpx

from benchmarks.commands import FOREBAY
from benchmarks.service import SETTINGS, Service, logged, stop


class Cluster(NamedTuple):
    service: Service
    #: By the service's name and, for a parser, its number.
    pids: dict[str, int]


@contextlib.contextmanager
def cluster(
    home: Path, db: str, kafka: str, parsers: int = 1, **of_parsers: str
) -> Iterator[Cluster]:
    """`of_parsers` are variables for them alone. Each service logs to `NAME.log` in the home."""
    (home / "inbox").mkdir(parents=True, exist_ok=True)
    (home / "forebay.toml").write_text(SETTINGS)
    settings = {"HOME": home, "DB": db, "KAFKA": kafka, "PORT": 0}
    variables = os.environ | {f"FOREBAY_{key}": str(value) for key, value in settings.items()}
    variables["FOREBAY_TOPIC_PREFIX"] = f"{secrets.token_hex(4)}."
    names = ["api", "watcher", *(f"parser {n + 1}" for n in range(parsers)), "validator", "writer"]
    with contextlib.ExitStack() as stack:
        processes = {}
        for name in names:
            output = stack.enter_context((home / f"{name}.log").open("w"))
            env = variables | (of_parsers if name.startswith("parser") else {})
            command = [FOREBAY, "service", name.split()[0]]
            processes[name] = stack.enter_context(subprocess.Popen(command, stderr=output, env=env))
            stack.callback(stop, processes[name])
        for name, process in processes.items():
            logged(process, home / f"{name}.log", "is running")
        address = logged(processes["api"], home / "api.log", r"http://\S+")
        client = stack.enter_context(httpx.Client(base_url=address, timeout=600))
        # Until the consumer groups have formed.
        time.sleep(5)
        pids = {name: one.pid for name, one in processes.items()}
        yield Cluster(Service(home, client, pids["api"]), pids)
