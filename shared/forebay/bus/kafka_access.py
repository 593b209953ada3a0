"""How Kafka's clients prove who they are and check the broker, and why a broker turns them away."""

import ssl
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from aiokafka.conn import collect_hosts, create_conn
from aiokafka.errors import KafkaError, SaslAuthenticationFailed, UnsupportedSaslMechanismError
from aiokafka.protocol.metadata import MetadataRequest

from forebay.errors import RefusedError, UsageError
from forebay.settings import Settings

#: Keyword arguments that each of aiokafka's clients takes. It may hold the password.
Access = Mapping[str, Any]


def access_from(settings: Settings) -> Access:
    has_login = bool(settings.kafka_username or settings.kafka_password)
    has_files = bool(settings.kafka_ca or settings.kafka_certificate or settings.kafka_key)
    implied = "sasl_ssl" if has_login else "ssl" if has_files else "plaintext"
    security = settings.kafka_security or implied
    access: dict[str, Any] = {"security_protocol": security.upper()}
    if security.startswith("sasl"):
        if not (settings.kafka_username and settings.kafka_password):
            raise UsageError(f"With {security}, Kafka needs kafka_username and kafka_password.")
        access["sasl_mechanism"] = settings.kafka_mechanism
        access["sasl_plain_username"] = settings.kafka_username
        access["sasl_plain_password"] = settings.kafka_password
    elif has_login:
        raise UsageError(f"kafka_security is {security}, which takes no login. Use sasl_ssl.")
    if security.endswith("ssl"):
        access["ssl_context"] = _tls(
            settings.kafka_ca, settings.kafka_certificate, settings.kafka_key
        )
    elif has_files:
        raise UsageError(f"kafka_security is {security}, which takes no certificates.")
    return access


def _tls(ca: Path | None, certificate: Path | None, key: Path | None) -> ssl.SSLContext:
    try:
        context = ssl.create_default_context(cafile=ca)
    except OSError as problem:
        raise UsageError(f"kafka_ca cannot be read as PEM: {problem.strerror}.") from None
    if key and not certificate:
        raise UsageError("kafka_key needs kafka_certificate.")
    if certificate:
        try:
            # Without a password, OpenSSL would ask the terminal for one.
            context.load_cert_chain(certificate, key, password="")
        except OSError as problem:
            raise UsageError(
                "kafka_certificate and kafka_key must be a PEM certificate and its unencrypted"
                f" key: {problem.strerror}."
            ) from None
    return context


async def explain_failure(hosts: str, access: Access) -> None:
    """Raises what keeps a client from the brokers, of which it says only "unable to bootstrap"."""
    failure: Exception | None = None
    for host, port, _ in collect_hosts(hosts, randomize=False):
        try:
            connection = await create_conn(host, port, client_id="forebay", **access)
            try:
                await connection.send(MetadataRequest([]))
            finally:
                connection.close()
        except (KafkaError, OSError) as error:
            if refusal := _refusal(error):
                raise RefusedError(refusal) from None
            failure = error
        else:
            return
    if isinstance(failure, KafkaError | ConnectionResetError):
        security = access.get("security_protocol", "plaintext").lower()
        raise ConnectionError(
            f"it hung up. It may be restarting, want another kafka_security than {security},"
            " or want a kafka_certificate that it trusts."
        )
    if failure:
        raise failure


def _refusal(error: BaseException) -> str | None:
    match error:
        case SaslAuthenticationFailed():
            return "it refused kafka_username and kafka_password."
        case UnsupportedSaslMechanismError():
            return "it does not offer this kafka_mechanism."
        case ssl.SSLCertVerificationError():
            return f"its certificate is not trusted (see kafka_ca): {error.verify_message}"
        case ssl.SSLError() if "ALERT" in str(error):
            return f"it refused TLS (see kafka_certificate): {error.reason}"
    return _refusal(error.__cause__) if error.__cause__ else None
