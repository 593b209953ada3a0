"""TLS to PostgreSQL, where asyncpg would check too little or say too little."""

import ipaddress
import os
import re
import ssl
from pathlib import Path
from typing import Literal
from urllib.parse import parse_qsl, unquote

import asyncpg

from forebay.errors import UsageError

_OWN_ROOT = ".postgresql/root.crt"
#: Names that no public DNS serves.
_PRIVATE_NAME = re.compile(r"[^.:]*|.*\.(localhost|local|internal|home\.arpa)", re.IGNORECASE)


def _setting(url: str, key: str) -> str | None:
    return dict(parse_qsl(url.partition("?")[2])).get(key) or os.environ.get(f"PG{key.upper()}")


def implied_mode(url: str) -> Literal["verify-full", True] | None:
    """Given no mode, asyncpg ignores a root certificate, trusts any server, and may skip TLS.

    True checks the server by the system's authorities, but reads none of PostgreSQL's files.
    """
    if _setting(url, "sslmode"):
        return None
    if _setting(url, "sslrootcert"):
        return "verify-full"
    if all(map(_is_near, _hosts(url))):
        return None
    has_files = _setting(url, "sslcert") or Path(os.getenv("HOME", "/"), _OWN_ROOT).is_file()
    return "verify-full" if has_files else True


def _hosts(url: str) -> list[str]:
    """Without their ports."""
    in_url = re.split("[/?]", url.partition("://")[2])[0].rpartition("@")[2]
    listed = (unquote(in_url) or _setting(url, "host") or "").split(",")
    return [re.sub(r"^\[(.*)\].*|^([^:]*):\d*$", r"\1\2", one) for one in listed]


def _is_near(host: str) -> bool:
    """On this machine or a private network. DNS is not asked, since its answer can be forged."""
    try:
        return not ipaddress.ip_address(host).is_global
    except ValueError:
        return host.startswith("/") or bool(_PRIVATE_NAME.fullmatch(host))


def check_files(url: str) -> None:
    """asyncpg's error for a missing one looks like that for a server that is not up yet."""
    for key in ("sslrootcert", "sslcert", "sslkey", "sslcrl"):
        try:
            if path := _setting(url, key):
                Path(path).open("rb").close()
        except OSError as problem:
            raise UsageError(f"PostgreSQL's {key} cannot be read: {problem.strerror}.") from None


def refusal_in(problem: Exception) -> str | None:
    """Why a connection failed, if the cause is a password or certificate."""
    said = str(problem)
    match problem:
        case asyncpg.InvalidAuthorizationSpecificationError():
            return f"PostgreSQL refused: {said}"
        case ssl.SSLCertVerificationError():
            cause = problem.verify_message
            return f"PostgreSQL's certificate is not trusted (see sslrootcert): {cause}"
        # Its subclasses tell of a connection that broke.
        case ssl.SSLError() if type(problem) is ssl.SSLError:
            return f"TLS to PostgreSQL failed (see sslrootcert, sslcert and sslkey): {said}"
        case ConnectionError() if "rejected SSL upgrade" in said:
            return "PostgreSQL does not offer TLS. If the network is safe, give sslmode=disable."
        # Others of this type may quote a part of the password.
        case asyncpg.ClientConfigurationError() if said.startswith(("`ssl", "root certificate")):
            return f"PostgreSQL: {said}."
    return None
