"""An SFTP server."""

import logging
import socket
import stat
import threading
import time
from collections.abc import Generator, Iterator
from contextlib import contextmanager, suppress

import paramiko
from cryptography.exceptions import UnsupportedAlgorithm
from paramiko.sftp import CMD_CLOSE, CMD_DATA, CMD_OPENDIR, CMD_READ, CMD_READDIR, int64

from forebay.fetching.model import Source
from forebay_watcher.remotes.folders.host_keys import SSH_PORT, HostTrust
from forebay_watcher.remotes.folders.server import Entry, Kind, Server, as_bytes, as_text
from forebay_watcher.remotes.remote import FetchError, FileFetchError

BLOCK_BYTES = 1 << 15
#: So many are asked for at once, or each would cost a round trip.
MOST_BLOCKS = 128

_UNFIT_KEY = (
    ValueError,
    TypeError,
    UnsupportedAlgorithm,
    paramiko.SSHException,
    paramiko.UnknownKeyType,
)
_KINDS: dict[int, Kind] = {stat.S_IFREG: "file", stat.S_IFDIR: "folder"}

# Paramiko logs a traceback for each failure that it also raises.
_unheard = logging.getLogger(f"{__name__}.paramiko")
_unheard.propagate = False
_unheard.addHandler(logging.NullHandler())


class SftpServer(Server):
    def __init__(self, source: Source) -> None:
        super().__init__(source, SSH_PORT)
        if not (self.username and (self.password or source.private_key)):
            raise FetchError("Give a username, and a password or a private_key.")
        self._trust = HostTrust(source, self.host, self.port)
        self._key = self._private_key()
        self._transport: paramiko.Transport | None = None
        self._sftp: paramiko.SFTPClient | None = None

    def entry(self, path: str) -> Entry:
        with self._session() as sftp:
            return _entry("", sftp.stat(as_bytes(path)))

    def entries(self, folder: str) -> Generator[Entry]:
        # Paramiko's own listings fail as a whole on one name that is not UTF-8.
        with self._session() as sftp:
            handle = sftp._request(CMD_OPENDIR, as_bytes(folder))[1].get_binary()
            while True:
                try:
                    answer = sftp._request(CMD_READDIR, handle)[1]
                except EOFError:
                    break
                if not (count := answer.get_int()):
                    break
                for _ in range(count):
                    name, _as_ls_shows_it = answer.get_binary(), answer.get_binary()
                    yield _entry(as_text(name), paramiko.SFTPAttributes._from_msg(answer))
            # This fails if it was the connection that ended, and not the listing.
            sftp._request(CMD_CLOSE, handle)

    def blocks(self, path: str) -> Generator[bytes]:
        with self._session() as sftp, sftp.open(as_bytes(path)) as file:
            yield from _pipelined(sftp, file.handle)

    def close(self) -> None:
        if self._transport:
            self._transport.close()
        self._transport = self._sftp = None

    @contextmanager
    def _session(self) -> Iterator[paramiko.SFTPClient]:
        try:
            yield self._sftp or self._connect()
        except (OSError, EOFError, paramiko.SSHException, paramiko.SFTPError) as problem:
            is_refusal = isinstance(problem, OSError) and not isinstance(problem, TimeoutError)
            if is_refusal and self._sftp and not self._sftp.sock.closed and self._is_connected():
                reason = str(problem.args[-1]).rstrip(".")
                raise FileFetchError(f"The server answered: {reason}.") from None
            raise self.broken(problem) from None

    def _is_connected(self) -> bool:
        return bool(self._transport and self._transport.is_active())

    def _connect(self) -> paramiko.SFTPClient:
        connection = socket.create_connection((self.host, self.port), self.timeout)
        connection.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
        self._transport = transport = paramiko.Transport(connection)
        transport.set_log_channel(_unheard.name)
        transport.banner_timeout = transport.handshake_timeout = self.timeout
        transport.auth_timeout = None
        options = transport.get_security_options()
        options.key_types = self._trust.preferred(options.key_types)
        # Some of these steps have no time-out of their own.
        started = time.monotonic()
        watchdog = threading.Timer(self.timeout, transport.close)
        watchdog.start()
        try:
            transport.start_client()
            self._trust.check(transport.get_remote_server_key())
            self._log_in(transport)
            self._sftp = sftp = transport.open_sftp_client()
        except FetchError:
            self.close()
            raise
        except (paramiko.SSHException, EOFError):
            if time.monotonic() - started >= self.timeout:
                raise TimeoutError from None
            raise
        finally:
            watchdog.cancel()
        sftp.sock.settimeout(self.timeout)
        return sftp

    def _log_in(self, transport: paramiko.Transport) -> None:
        try:
            if self._key:
                transport.auth_publickey(self.username, self._key)
            else:
                transport.auth_password(self.username, self.password)
        except paramiko.AuthenticationException:
            if not transport.is_active():
                raise
        if not transport.is_authenticated():
            secret = "private_key" if self._key else "password"
            raise FetchError(f"The server refused the login. Check username and {secret}.")

    def _private_key(self) -> paramiko.PKey | None:
        if not (path := self.source.private_key):
            return None
        try:
            return paramiko.PKey.from_path(path, self.password.encode() or None)
        except OSError as problem:
            raise FetchError(f"private_key cannot be read: {problem.strerror}.") from None
        except _UNFIT_KEY:
            raise FetchError(
                "private_key must be an RSA, ECDSA or Ed25519 key as OpenSSH writes it. Give its"
                " passphrase as the password, and no password if it has none."
            ) from None


class _Answers(dict[int, tuple[int, paramiko.Message]]):
    """Paramiko hands it the answers to its requests, in whatever order they come."""

    def _async_response(self, kind: int, message: paramiko.Message, number: int) -> None:
        self[number] = kind, message


def _pipelined(sftp: paramiko.SFTPClient, handle: bytes) -> Iterator[bytes]:
    """Paramiko's own read-ahead has a thread, which prints a traceback if the connection is cut."""
    offset, count = 0, 1
    while True:
        answers = _Answers()
        numbers = [
            sftp._async_request(answers, CMD_READ, handle, int64(start), BLOCK_BYTES)
            for start in range(offset, offset + count * BLOCK_BYTES, BLOCK_BYTES)
        ]
        count = min(4 * count, MOST_BLOCKS)
        for number in numbers:
            while number not in answers:
                sftp._read_response()
            kind, message = answers.pop(number)
            if kind != CMD_DATA:
                with suppress(EOFError):
                    sftp._convert_status(message)
                return
            if not (block := message.get_binary()):
                return
            yield block
            offset += len(block)
            if len(block) < BLOCK_BYTES:
                # The later answers do not follow on from this one.
                count = 1
                break


def _entry(name: str, status: paramiko.SFTPAttributes) -> Entry:
    kind = _KINDS.get(stat.S_IFMT(status.st_mode or 0) or stat.S_IFREG, "other")
    return Entry(name, kind, status.st_size, status.st_mtime)
