"""A client for S3 that looks for credentials only where the source allows."""

import logging
from typing import Any

import botocore.session
from botocore import UNSIGNED
from botocore.config import Config

from forebay.fetching.model import Source
from forebay_watcher.remotes.remote import FetchError

#: These only read. The others ask a metadata service or run a program, or may lead to that.
PLAIN_PROVIDERS = ("env", "shared-credentials-file", "config-file")

# Below this level it logs each request's headers.
logging.getLogger("botocore").setLevel(logging.WARNING)


def s3_client(source: Source) -> Any:
    password = source.secret()
    if bool(source.username) != bool(password):
        raise FetchError("Give the access key's id as username, and its secret as password.")
    if source.ca_file and not source.ca_file.is_file():
        raise FetchError("ca_file cannot be read: there is no such file.")
    session = botocore.session.Session()
    if not source.instance_credentials:
        chain = session.get_component("credential_provider")
        chain.providers = [one for one in chain.providers if one.METHOD in PLAIN_PROVIDERS]
    seconds = source.timeout.total_seconds()
    return session.create_client(
        "s3",
        region_name=source.region,
        endpoint_url=source.endpoint,
        verify=str(source.ca_file) if source.ca_file else None,
        aws_access_key_id=source.username,
        aws_secret_access_key=password,
        config=Config(
            connect_timeout=seconds,
            read_timeout=seconds,
            retries={"total_max_attempts": 1},
            signature_version=UNSIGNED if source.anonymous else None,
            # The user's files may say "auto", which asks the metadata service for the region.
            defaults_mode="standard",
        ),
    )
