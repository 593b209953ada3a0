"""TLS to PostgreSQL, where asyncpg would check too little or say too little."""

import os
import ssl
from pathlib import Path
from typing import Literal
from urllib.parse import parse_qsl

import asyncpg

from forebay.errors import UsageError


def _setting(url: str, key: str) -> str | None:
    return dict(parse_qsl(url.partition("?")[2])).get(key) or os.environ.get(f"PG{key.upper()}")


def implied_mode(url: str) -> Literal["verify-full"] | None:
    """Given no mode, asyncpg ignores a root certificate and trusts any server."""
    return "verify-full" if _setting(url, "sslrootcert") and not _setting(url, "sslmode") else None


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
            return "PostgreSQL does not offer TLS, which sslmode asks for."
        # Others of this type may quote a part of the password.
        case asyncpg.ClientConfigurationError() if said.startswith(("`ssl", "root certificate")):
            return f"PostgreSQL: {said}."
    return None
