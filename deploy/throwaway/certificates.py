"""Certificates for a throwaway server and its clients, from an authority of their own."""

from pathlib import Path

import trustme
from cryptography.hazmat.primitives import serialization

from deploy.throwaway.server import HOST


def issue_certificates(directory: Path) -> None:
    """Writes ca.pem, and server.pem and client.pem, each with its key."""
    authority = trustme.CA()
    authority.cert_pem.write_to_path(directory / "ca.pem")
    for name, identity in (("server", HOST), ("client", "forebay")):
        issued = authority.issue_cert(identity, common_name=identity)
        # Java reads keys only as PKCS 8.
        key = serialization.load_pem_private_key(
            issued.private_key_pem.bytes(), None
        ).private_bytes(
            serialization.Encoding.PEM,
            serialization.PrivateFormat.PKCS8,
            serialization.NoEncryption(),
        )
        path = directory / f"{name}.pem"
        path.touch(mode=0o600)
        path.write_bytes(key + issued.cert_chain_pems[0].bytes())
