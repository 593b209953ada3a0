"""What is done with a file, from its upload to its undo, beside the same with a tenth of it."""

import time
from collections.abc import Iterator
from functools import partial
from typing import Any

import polars as pl

from benchmarks.bench import Bench, Case, check_stored
from benchmarks.cases import tables
from benchmarks.cases.sizes import IN_PROPORTION
from benchmarks.commands import FOREBAY, timed
from benchmarks.inputs import KINDS
from benchmarks.rows import BenchError, Row
from benchmarks.service import Service
from benchmarks.stores import check_rows

Steps = Iterator[tuple[str, float]]


def _page(service: Service, address: str, shows: str, **wanted: Any) -> float:
    started = time.perf_counter()
    reply = service.client.get(address, params=wanted).raise_for_status()
    seconds = time.perf_counter() - started
    if shows not in reply.text:
        raise BenchError(f"{address} does not show {shows}")
    return seconds


def _track_pages(service: Service, job: str, lines: int) -> Steps:
    source = f"/jobs/{job}/source"
    yield "the highlighted source's first page", _page(service, source, "<mark", line=1)
    yield "its last page", _page(service, source, "<mark", line=lines - 10)
    yield "the list of tracks", _page(service, "/tracks", "VESSEL")
    ids = [track["id"] for track in service.get("/tracks", job=job)["items"]]
    yield "the map of all tracks", _page(service, "/tracks/points", job, track=ids)


def _series_pages(service: Service, job: str, lines: int) -> Steps:
    source = f"/jobs/{job}/source"
    yield "the highlighted source's last page", _page(service, source, "<mark", line=lines - 10)
    yield "the list of series", _page(service, "/series", "level")
    series = service.get("/series", job=job)["items"][0]["id"]
    yield "a plot", _page(service, f"/series/{series}/points", job)


def _table_pages(service: Service, job: str, lines: int) -> Steps:
    yield "the list of tables", _page(service, "/tables", "stays")
    rows = f"/tables/{service.get('/tables', job=job)['items'][0]['id']}/rows"
    for place, share in (("first", 0), ("last", 1)):
        yield f"the table's {place} page", _page(service, rows, job, at=share)


_PAGES = {"track": _track_pages, "series": _series_pages, "table": _table_pages}


def _steps(bench: Bench, kind: str, lines: int) -> Steps:
    with bench.database() as url, bench.service(url) as service:
        if kind == "table":
            tables.load(bench.file(kind, lines, tables.FILE), service.home, url, lines)
        else:
            yield "upload", service.upload(bench.file(kind, lines), lines)
        job, options = service.newest()["id"], (f"--home={service.home}", f"--db={url}")
        yield from _PAGES[kind](service, job, lines)
        what = f"--table={tables.TABLE}" if kind == "table" else f"--kind={KINDS[kind].view}"
        for name, scan in (("CSV", pl.scan_csv), ("Parquet", pl.scan_parquet)):
            path = bench.path(f".{name.lower()}")
            export = "export", what, f"--job={job}", f"--output={path}"
            yield f"`export` as {name}", timed(FOREBAY, *export, *options)
            if (exported := scan(path).select(pl.len()).collect().item()) != lines:
                raise BenchError(f"{exported:,} rows were exported, not {lines:,}")
        yield "`undo`", timed(FOREBAY, "undo", job, *options)
        if kind == "table":
            check_rows(url, "loaded_tables", 0)
        else:
            check_stored(url, kind, 0)


def _at_two_sizes(bench: Bench, kind: str) -> Iterator[Row]:
    lines = bench.inputs.lines(kind)
    small = dict(_steps(bench, kind, lines // 10))
    for step, seconds in _steps(bench, kind, lines):
        work = f"{KINDS[kind].label}: {step}"
        yield Row(work, seconds, "a tenth of the lines", small[step], IN_PROPORTION)


CASES = [Case(f"stored-{kind}", partial(_at_two_sizes, kind=kind), (kind,)) for kind in _PAGES]
