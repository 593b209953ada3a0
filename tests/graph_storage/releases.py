"""Hands releases to the validator as the parser would, and reads exports back."""

import io
from datetime import UTC, datetime

import polars as pl
import rdflib

from forebay.batches import write_batches
from forebay.graphs.release import GraphInput, Release
from forebay.graphs.terms import expanded
from forebay.graphs.vocabulary import PREFIXES
from forebay.jobs import Status
from forebay.ledger.arrival import Arrival
from forebay.ledger.new_job import columns_of, insert_job
from forebay.manifest import Manifest
from forebay_api.export.graphs.stream import exported_graph

EX = "http://example.org/"
CURIES = {**PREFIXES, "ex": EX, "HP": f"{EX}HP_"}
RETRIEVED = datetime(2024, 5, 1, tzinfo=UTC)
FIELDS = ("subject", "predicate", "object", "datatype", "language")
RDFLIB_FORMATS = {"turtle": "turtle", "ntriples": "nt", "nquads": "nquads"}


def frame_of(triples, first_line=1, prefixes=CURIES):
    """Each is (subject, predicate, object), and then perhaps a datatype and a language."""
    padded = [(*triple, None, None)[:5] for triple in triples]
    rows = pl.DataFrame(padded, schema=dict.fromkeys(FIELDS, pl.String), orient="row")
    lines = pl.int_range(pl.len()) + first_line
    return expanded(rows.with_columns(file=pl.lit("genes.tsv"), line=lines), prefixes)


async def parsed(forebay, *batches, code="1", dry_run=False, settings=None, origin=None, **told):
    """The id of a job that is ready for the validator, and not yet announced."""
    runtime = forebay.runtime
    source = GraphInput(file="genes.tsv", url=f"{EX}genes.tsv", retrieved_at=RETRIEVED)
    release = Release(**{"graph": "toy", "prefixes": CURIES, "inputs": [source], **told})
    manifest = Manifest(
        settings=settings or {}, importers={"Toy": "basic"}, inputs={"code": code}, release=release
    )
    snapshot, line = runtime.blobs.snapshot(io.BytesIO(b"always the same")), 1
    runtime.blobs.keep(snapshot)
    for triples in batches:
        rows = frame_of(triples, line, release.prefixes)
        manifest.batches += write_batches(runtime.blobs, snapshot.name, "triples", "Toy", rows)
        line += len(triples)
    arrival = Arrival(release.graph, origin=origin or f"source:{release.graph}", dry_run=dry_run)
    columns = columns_of(runtime, snapshot.name, arrival, snapshot)
    columns |= {"status": Status.VALIDATING, "manifest": manifest, "answers": {}}
    async with runtime.db.transaction() as transaction:
        return (await insert_job(transaction, columns, 1)).id


async def finished(forebay, job_id):
    await forebay.runtime.announce(job_id, Status.VALIDATING)
    return await forebay.ended(job_id)


async def released(forebay, *batches, **options):
    return await finished(forebay, await parsed(forebay, *batches, **options))


async def exported(forebay, syntax="turtle", name="toy", with_metadata=False):
    async with exported_graph(forebay.db, name, syntax, with_metadata=with_metadata) as chunks:
        return b"".join([chunk async for chunk in chunks])


def read_back(text, syntax="turtle"):
    dataset = rdflib.Dataset()
    dataset.parse(data=text, format=RDFLIB_FORMATS[syntax])
    return {quad[:3] for quad in dataset.quads()}
