"""A PostgreSQL cluster. Its settings are the durable defaults, since benchmarks run on it too."""

import contextlib
import os
import secrets
import shutil
from collections.abc import Iterator
from functools import cache
from pathlib import Path

from deploy.throwaway.certificates import issue_certificates
from deploy.throwaway.server import HOST, Server, UnavailableError

ROLE = "forebay"


@cache
def program_directory() -> Path:
    """Where `initdb`, `pg_ctl` and `psql` are. Debian keeps the server's programs off the PATH."""
    debian = Path("/usr/lib/postgresql").glob("*/bin/initdb")
    initdb = shutil.which("initdb") or max(debian, key=lambda p: float(p.parts[-3]), default=None)
    if initdb is None:
        raise UnavailableError("PostgreSQL's server is not installed (on Debian: postgresql)")
    return Path(initdb).resolve().parent


def _owner() -> str | None:
    # PostgreSQL refuses to run as root.
    return "nobody" if os.geteuid() == 0 else None


class Postgres(Server):
    @property
    def url(self) -> str:
        return self.url_of("postgres")

    def url_of(self, database: str) -> str:
        password = (self.directory / "password").read_text()
        return f"postgresql://{ROLE}:{password}@{HOST}:{self.port}/{database}"

    def create_database(self) -> str:
        """Return the name of a new, empty database."""
        name = f"forebay_{secrets.token_hex(6)}"
        self._execute(f"CREATE DATABASE {name}")
        return name

    def drop_database(self, name: str) -> None:
        self._execute(f"DROP DATABASE {name} WITH (FORCE)")

    @contextlib.contextmanager
    def offering_tls(self) -> Iterator[Path]:
        """Gives the authority's certificate. TLS is otherwise off, or all clients would use it."""
        issue_certificates(self.directory)
        if owner := _owner():
            shutil.chown(self.directory / "server.pem", owner)
        try:
            self._switch_tls("on")
            yield self.directory / "ca.pem"
        finally:
            self._switch_tls("off")

    def start(self) -> None:
        if not self._is_running():
            self._program("pg_ctl", "start", "--pgdata=data", "--wait", f"--log={self.log}")

    def stop(self) -> None:
        if self._is_running():
            self._program("pg_ctl", "stop", "--pgdata=data", "--wait", "--mode=fast")

    def _set_up(self) -> None:
        # Without a password, any user of the machine could run programs as the cluster's owner.
        (self.directory / "password").write_text(secrets.token_hex(12))
        if owner := _owner():
            shutil.chown(self.directory, owner)
            shutil.chown(self.directory / "password", owner)
        self._program(
            "initdb",
            "--pgdata=data",
            f"--username={ROLE}",
            "--pwfile=password",
            "--auth=scram-sha-256",
            "--encoding=UTF8",
            "--locale=C",
            "--no-sync",
        )
        [port] = self._choose_ports(1)
        with (self.directory / "data" / "postgresql.conf").open("a") as settings:
            settings.write(f"listen_addresses = '{HOST}'\nport = {port}\n")
            settings.write("unix_socket_directories = ''\n")
            settings.write("ssl_cert_file = '../server.pem'\nssl_key_file = '../server.pem'\n")

    def _switch_tls(self, state: str) -> None:
        self._execute(f"ALTER SYSTEM SET ssl = {state}")
        self._program("pg_ctl", "reload", "--pgdata=data")

    def _is_running(self) -> bool:
        if not (self.directory / "data" / "postmaster.pid").exists():
            return False
        try:
            self._program("pg_ctl", "status", "--pgdata=data")
        except RuntimeError:
            return False
        return True

    def _execute(self, statement: str) -> None:
        self._program("psql", "--no-psqlrc", f"--command={statement}", self.url)

    def _program(self, name: str, *arguments: str) -> None:
        self._run(program_directory() / name, *arguments, user=_owner())
