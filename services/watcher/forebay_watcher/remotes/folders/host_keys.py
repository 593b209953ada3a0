"""Whether an SSH server is the one that the source means."""

from contextlib import suppress
from pathlib import Path

import paramiko
from paramiko.hostkeys import HostKeyEntry, InvalidHostKey

from forebay.fetching.model import Source
from forebay_watcher.remotes.remote import FetchError

SSH_PORT = 22
USUAL_FILES = ("~/.ssh/known_hosts", "/etc/ssh/ssh_known_hosts")


class HostTrust:
    """A source's `host_key` is all that counts. Without one, the files of known hosts do."""

    def __init__(self, source: Source, host: str, port: int) -> None:
        self._name = host if port == SSH_PORT else f"[{host}]:{port}"
        self._pin = source.host_key
        self._keys: list[paramiko.PKey] = []
        self._revoked: list[paramiko.PKey] = []
        if self._pin:
            return
        if source.known_hosts:
            try:
                self._read(source.known_hosts)
            except OSError as problem:
                raise FetchError(f"known_hosts cannot be read: {problem.strerror}.") from None
            return
        for path in USUAL_FILES:
            with suppress(OSError, RuntimeError):
                self._read(Path(path).expanduser())

    def preferred(self, algorithms: tuple[str, ...]) -> list[str]:
        """A server has keys of several types, and must be asked for one that is known."""
        known = {key.get_name() for key in self._keys}
        if "ssh-rsa" in known:
            known |= {"rsa-sha2-512", "rsa-sha2-256"}
        return sorted(algorithms, key=lambda algorithm: algorithm not in known)

    def check(self, key: paramiko.PKey) -> None:
        shown = f"{key.get_name()} {key.fingerprint}"
        if key in self._revoked:
            raise FetchError(f"The host key of {self._name} is revoked: {shown}.")
        if key in self._keys or key.fingerprint in (self._pin or "").replace("=", "").split():
            return
        remedy = f'set host_key = "{key.fingerprint}" for the source.'
        if self._pin or self._keys:
            raise FetchError(
                f"The host key of {self._name} has changed to {shown}, so this may be another"
                f" server. Only if its keeper confirms the new key, {remedy}"
            )
        raise FetchError(
            f"The host key of {self._name} is unknown: {shown}. If its keeper confirms that key,"
            f" add it to known_hosts, or {remedy}"
        )

    def _read(self, path: Path) -> None:
        """Paramiko's own reader fails on a line with a marker, and knows no revocation."""
        for line in path.read_text(errors="replace").splitlines():
            words = line.split()
            if not words or words[0].startswith(("#", "@cert-authority")):
                continue
            is_revoked = words[0] == "@revoked"
            with suppress(InvalidHostKey, paramiko.SSHException, ValueError, AssertionError):
                if not (entry := HostKeyEntry.from_line(" ".join(words[is_revoked:]))):
                    continue
                if is_revoked:
                    self._revoked.append(entry.key)
                elif any(map(self._is_named_by, entry.hostnames)):
                    self._keys.append(entry.key)

    def _is_named_by(self, name: str) -> bool:
        if name.startswith("|1|"):
            return bool(paramiko.HostKeys.hash_host(self._name, name) == name)
        return name.lower() == self._name
