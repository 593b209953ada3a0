"""schemathesis over the whole OpenAPI schema. For a longer run, set FUZZ_EXAMPLES and FUZZ_SEED."""

import asyncio
import json
import os
import sys
from importlib.resources import files
from pathlib import Path

import httpx
import pytest

from forebay.listening import address_of, bind
from forebay_api.app import create_app
from forebay_api.server import run_api
from forebay_cli import assembly
from tests.graph_storage.releases import released
from tests.harness import embedded, gauge
from tests.pipeline.test_grid_storage import PLUGIN

SCHEMATHESIS = str(Path(sys.executable).with_name("schemathesis"))
EXAMPLES = os.environ.get("FUZZ_EXAMPLES")
CHECKS = "not_a_server_error,response_schema_conformance"


async def filled(forebay):
    """Some of every kind of data, and jobs that ended in each common way."""
    for example in sorted(files("forebay_cli").joinpath("examples").iterdir(), key=str):
        await forebay.ingest(example.name, example.read_bytes(), timezone="UTC")
    await forebay.ingest("a.strip", "0 mm 1 2\n1 mm 10 20\n")
    await forebay.ingest("claims.csv", "id,name\n1,Ada\n2,Bo\n", domain="claims")
    await forebay.ingest("weir.csv", gauge((0, 1)))
    await forebay.ingest("weir.csv", gauge((0, 1), (1, 2)))
    await forebay.ingest("again.csv", gauge((0, 1), (1, 2)))
    await forebay.ingest("held.csv", "time,level\n2024-05-01 00:00,1\n")
    await forebay.ingest("unknown.xyz", "A;2024;05;01;1.5\nA;2024;05;02;2.5\n")
    await released(forebay, [("ex:a", "ex:likes", "ex:b")])
    jobs = await forebay.jobs()
    assert {"committed", "superseded", "duplicate", "rejected", "held", "unmatched"} <= {
        job.status for job in jobs
    }
    stored = {kind for job in jobs for kind, count in job.counts.items() if count}
    assert stored >= {"states", "contacts", "comments", "readings", "grids", "triples", "rows"}


async def real_values(client):
    """By the names of the parameters that take them."""

    async def listed(path, key="id"):
        return sorted({item[key] for item in (await client.get(path)).json()["items"]} - {None})

    return {
        ("job_id", "job", "parent", "body.job_id"): await listed("/jobs"),
        ("platform_id",): await listed("/platforms"),
        ("platform",): await listed("/platforms", "name"),
        ("series_id", "series"): await listed("/series"),
        ("location",): await listed("/series", "location"),
        ("variable",): await listed("/series", "variable"),
        ("grid_id",): await listed("/grids"),
        ("table_id",): await listed("/tables"),
        ("table",): ["claims_claims", "claims.claims"],
        ("graph",): ["toy"],
    }


def configuration(values):
    lines = []
    for names, real in values.items():
        lines.append(f"dictionaries.{names[0]}.values = {json.dumps(real)}")
        choice = f'{{ dictionary = "{names[0]}", probability = 0.8 }}'
        lines += [f'parameters."{name}" = {choice}' for name in names]
    return "\n".join(lines)


async def fuzzed(address, folder, *options):
    process = await asyncio.create_subprocess_exec(
        *(SCHEMATHESIS, "run", f"{address}openapi.json", "--checks", CHECKS, *options),
        *("--seed", os.environ.get("FUZZ_SEED", "7"), "--max-examples", EXAMPLES or "5"),
        *("--phases", "coverage,fuzzing" if EXAMPLES else "fuzzing", "--no-shrink"),
        *("--generation-database", "none", "--suppress-health-check", "all"),
        *("--max-redirects", "0", "--request-timeout", "60", "--warnings", "off"),
        cwd=folder,
        stdout=asyncio.subprocess.PIPE,
        stderr=asyncio.subprocess.STDOUT,
    )
    output, _ = await process.communicate()
    return output.decode() if process.returncode else ""


# PostgreSQL refuses more, such as NUL and large integers, so it is the one for the quick run.
@pytest.mark.parametrize("db_target", ["postgres", *["sqlite"] * bool(EXAMPLES)], indirect=True)
async def test_no_request_meets_a_server_error(tmp_path, db_target):
    (plugins := tmp_path / "home" / "plugins").mkdir(parents=True)
    (plugins / "strips.py").write_text(PLUGIN)
    address = address_of(listener := bind("127.0.0.1", 0, "port"))
    async with (
        embedded(tmp_path / "home", db_target) as forebay,
        assembly.running(run_api(forebay.runtime, listener)),
        httpx.AsyncClient(base_url=address) as client,
    ):
        await filled(forebay)
        (tmp_path / "schemathesis.toml").write_text(configuration(await real_values(client)))
        # Reading comes first, since the rest may take the data out.
        faults = await fuzzed(address, tmp_path, "--include-method", "GET")
        faults += await fuzzed(address, tmp_path, "--exclude-method", "GET")
    assert not faults, faults


async def test_every_response_has_a_type(tmp_path):
    async with embedded(tmp_path, working=False) as forebay:
        paths = create_app(forebay.runtime).openapi()["paths"]
    untyped = [
        (method, path, code)
        for path, operations in paths.items()
        for method, operation in operations.items()
        for code, response in operation["responses"].items()
        if code != "204"
        for kind, content in response.get("content", {"application/json": {}}).items()
        if kind == "application/json" and "$ref" not in json.dumps(content)
    ]
    assert untyped == []
