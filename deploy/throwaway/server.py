"""The life of a throwaway server: one temporary directory holds all that there is of it."""

import shutil
import socket
import subprocess
import tempfile
from abc import ABC, abstractmethod
from contextlib import ExitStack
from pathlib import Path
from typing import Self

HOST = "127.0.0.1"


class UnavailableError(Exception):
    """The server's programs cannot be had on this machine. The message says what to install."""


class Server(ABC):
    """`with Postgres.create() as server:` gives a running server, and leaves nothing behind.

    `Postgres(directory)` takes hold of one that another process created.
    """

    def __init__(self, directory: Path) -> None:
        self.directory = directory
        self.log = directory / "server.log"

    @classmethod
    def create(cls) -> Self:
        """Set up a new server and start it."""
        server = cls(Path(tempfile.mkdtemp(prefix=f"forebay-{cls.__name__.lower()}-")))
        try:
            server._set_up()
            server.start()
        except BaseException:
            server.remove()
            raise
        return server

    @property
    def port(self) -> int:
        return int((self.directory / "port").read_text())

    @abstractmethod
    def start(self) -> None:
        """Return once it serves, on the port and data that it had. Harmless if it is running."""

    @abstractmethod
    def stop(self) -> None:
        """Return once it is gone, keeping its data. Harmless if it is not running."""

    def remove(self) -> None:
        self.stop()
        shutil.rmtree(self.directory)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.remove()

    @abstractmethod
    def _set_up(self) -> None: ...

    def _choose_ports(self, count: int) -> list[int]:
        """Free ports, of which clients use the first."""
        with ExitStack() as held:
            sockets = [held.enter_context(socket.create_server((HOST, 0))) for _ in range(count)]
            ports = [each.getsockname()[1] for each in sockets]
        (self.directory / "port").write_text(str(ports[0]))
        return ports

    def _run(self, *command: str | Path, user: str | None = None) -> None:
        done = subprocess.run(
            command, cwd=self.directory, user=user, capture_output=True, text=True
        )
        if done.returncode:
            raise self._failure(f"{command[0]} failed:\n{done.stdout}{done.stderr}")

    def _failure(self, message: str) -> RuntimeError:
        log = self.log.read_text(errors="replace") if self.log.exists() else ""
        return RuntimeError(f"{message}\n{log[-3000:]}")
