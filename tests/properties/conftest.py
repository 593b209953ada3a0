"""Every property test draws the same few examples on every run."""

import os

from hypothesis import HealthCheck, settings

# schemathesis runs in a process of its own, which this profile does not reach.
settings.register_profile(
    "seeded",
    derandomize=True,
    database=None,
    deadline=None,
    max_examples=int(os.environ.get("FUZZ_EXAMPLES", "15")),
    suppress_health_check=[HealthCheck.too_slow, HealthCheck.function_scoped_fixture],
)
settings.load_profile("seeded")
