"""Tells whether what a fetch depends on has changed."""

import hashlib
import json


def digest_of(value: object) -> str:
    return hashlib.sha256(json.dumps(value, sort_keys=True).encode()).hexdigest()[:16]
