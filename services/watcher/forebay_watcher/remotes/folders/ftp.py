"""An FTP server, or one that is asked to switch to TLS before the login."""

import ftplib
import posixpath
import socket
import ssl
from collections.abc import Generator, Iterator
from contextlib import closing, contextmanager, suppress
from datetime import UTC, datetime

from forebay.fetching.model import Source
from forebay_watcher.remotes.folders.ftp_lines import from_facts, from_list, size_from, time_from
from forebay_watcher.remotes.folders.server import Entry, Server, as_bytes, as_text
from forebay_watcher.remotes.remote import FetchError, FileFetchError

BLOCK_BYTES = 1 << 18
MAX_LINE_BYTES = 8192
IMPLICIT_TLS_PORT = 990

#: It passes every byte through, so a name that is not UTF-8 spoils nothing.
_WIRE = "latin-1"
_ABOUT_THE_FILE = ("450", "451")


class _SecureFtp(ftplib.FTP_TLS):
    def ntransfercmd(
        self, cmd: str, rest: int | str | None = None
    ) -> tuple[socket.socket, int | None]:
        """Servers commonly insist that data uses the TLS session of the login."""
        data, size = ftplib.FTP.ntransfercmd(self, cmd, rest)
        assert isinstance(self.sock, ssl.SSLSocket)
        session = self.sock.session
        return self.context.wrap_socket(data, server_hostname=self.host, session=session), size


class FtpServer(Server):
    def __init__(self, source: Source) -> None:
        super().__init__(source, ftplib.FTP_PORT)
        self._ftp: ftplib.FTP | None = None
        self._home = "/"
        self._has_facts = False

    def root_entry(self) -> Entry:
        with self._session() as ftp:
            try:
                ftp.cwd(self._on_wire(self.root))
            except ftplib.error_perm:
                if (file := self.entry(self.root)).size is None:
                    raise
                return file
            if self._has_facts:
                with suppress(FileFetchError):
                    return self.entry(self.root)._replace(kind="folder")
            return Entry("", "folder")

    def entry(self, path: str) -> Entry:
        with self._session() as ftp:
            path = self._on_wire(path)
            if self._has_facts:
                lines = ftp.sendcmd(f"MLST {path}").split("\n")
                return from_facts(lines[len(lines) > 1].lstrip())._replace(name="")
            size, time = _optional(ftp, f"SIZE {path}"), _optional(ftp, f"MDTM {path}")
            return Entry("", "file", size_from(size), time_from(time))

    def entries(self, folder: str) -> Generator[Entry]:
        with self._session() as ftp:
            # As an argument of LIST, a name may be taken for a pattern or an option.
            ftp.cwd(self._on_wire(folder))
        now, rest = datetime.now(UTC), b""
        with closing(self._data("MLSD" if self._has_facts else "LIST")) as blocks:
            for block in blocks:
                *lines, rest = (rest + block).split(b"\n")
                if max(map(len, [*lines, rest])) > MAX_LINE_BYTES:
                    raise FileFetchError(f"Its listing has a line over {MAX_LINE_BYTES:,} bytes.")
                yield from self._read(lines, now)
        yield from self._read([rest], now)

    def blocks(self, path: str) -> Generator[bytes]:
        with self._session():
            command = f"RETR {self._on_wire(path)}"
        yield from self._data(command)

    def close(self) -> None:
        if self._ftp:
            with suppress(OSError):
                self._ftp.close()
        self._ftp = None

    def _read(self, lines: list[bytes], now: datetime) -> Iterator[Entry]:
        for line in filter(None, (as_text(line.removesuffix(b"\r")) for line in lines)):
            yield from_facts(line) if self._has_facts else from_list(line, now)

    def _data(self, command: str) -> Generator[bytes]:
        with self._session() as ftp, ftp.transfercmd(command) as data:
            try:
                while block := data.recv(BLOCK_BYTES):
                    yield block
            except GeneratorExit:
                # Servers differ in how they answer a transfer that is given up.
                self.close()
                raise
            if isinstance(data, ssl.SSLSocket):
                with suppress(OSError):
                    data.unwrap()
            data.close()
            ftp.voidresp()

    def _on_wire(self, path: str) -> str:
        path = as_bytes(path).decode(_WIRE)
        return posixpath.normpath(posixpath.join(self._home, path))

    @contextmanager
    def _session(self) -> Iterator[ftplib.FTP]:
        try:
            yield self._ftp or self._connect()
        except ssl.SSLCertVerificationError as problem:
            self.close()
            raise FetchError(
                f"The server's certificate is not trusted: {problem.verify_message.rstrip('.')}."
                " If a private authority signed it, name that one's certificate as ca_file."
            ) from None
        except (ftplib.Error, OSError, EOFError) as problem:
            if isinstance(problem, ftplib.error_perm) or str(problem).startswith(_ABOUT_THE_FILE):
                raise FileFetchError(f"The server answered: {problem}") from None
            raise self.broken(problem) from None
        except ValueError:
            self.close()
            raise FetchError("The url or the login has a character that FTP cannot send.") from None

    def _connect(self) -> ftplib.FTP:
        self._ftp = ftp = self._client()
        ftp.connect(self.host, self.port, self.timeout)
        try:
            if isinstance(ftp, _SecureFtp):
                refusal = "The server does not offer TLS"
                ftp.auth()
            refusal = "The server refused the login. Check username and password. It answered"
            ftp.login(*(as_bytes(word).decode(_WIRE) for word in (self.username, self.password)))
            refusal = "The server refused to send files"
            if isinstance(ftp, _SecureFtp):
                ftp.prot_p()
            ftp.voidcmd("TYPE I")
        except ftplib.error_perm as problem:
            self.close()
            raise FetchError(f"{refusal}: {problem}") from None
        with suppress(ftplib.error_perm):
            self._has_facts = "MLST" in ftp.sendcmd("FEAT").upper().split()
        with suppress(ftplib.error_perm):
            ftp.sendcmd("OPTS UTF8 ON")
        with suppress(ftplib.error_perm):
            self._home = ftp.pwd() or "/"
        return ftp

    def _client(self) -> ftplib.FTP:
        if self.source.scheme == "ftp":
            return ftplib.FTP(encoding=_WIRE)
        if self.port == IMPLICIT_TLS_PORT:
            raise FetchError(
                "Port 990 is for implicit TLS. Use the port for explicit TLS, often 21."
            )
        try:
            trust = ssl.create_default_context(cafile=self.source.ca_file)
        except OSError as problem:
            raise FetchError(f"ca_file cannot be read: {problem.strerror}") from None
        return _SecureFtp(context=trust, encoding=_WIRE)


def _optional(ftp: ftplib.FTP, command: str) -> str:
    """The answer without its code, or nothing where the server does not give it."""
    try:
        return ftp.sendcmd(command)[3:].strip()
    except ftplib.error_perm:
        return ""
