"""Runs a Source plug-in's `parse` on copies of a job's files, and stores its triples."""

import gc
import shutil
import tempfile
from collections import Counter
from collections.abc import Callable
from functools import partial
from pathlib import Path

import polars as pl

from forebay.background import OneBehind
from forebay.batches import write_batches
from forebay.blobs import Blobs
from forebay.errors import FileError, WordedCrashError
from forebay.fetching.concealing import output_without
from forebay.findings import Findings
from forebay.graphs.release import Release
from forebay.graphs.terms import expanded
from forebay.manifest import Manifest
from forebay.processes import whereabouts
from forebay.processes.child import described
from forebay.processes.source_requests import SOURCE_SETTING, Listing
from forebay.sdk.graphs.columns import SKOLEM_PREFIX, as_columns, with_blank_nodes
from forebay.sdk.graphs.credentials import secrets_in
from forebay.sdk.graphs.graph import Added, Spot
from forebay.sdk.graphs.making import recipe_of, running, source_named
from forebay.sdk.graphs.source import Source
from forebay.sdk.graphs.surroundings import Surroundings
from forebay.sdk.modelling.prefixes import CURIE_MAP
from forebay_parser.graphs.places import placed
from forebay_parser.graphs.watched_files import watching
from forebay_parser.request import Parsed, Request

#: Built in for the identifiers that any source may make.
_MINTED_PREFIXES = {"", "MONARCH", SKOLEM_PREFIX}
_WARNINGS = {
    "empty": "Triples that were left out for lack of an object: {count:,}, such as {example}.",
    "guess": "Objects that look like CURIEs, but have no known prefix and were taken as text:"
    " {count:,}, such as {example}. Add the prefix, or pass object_is_literal.",
}


def parse_graph(request: Request, on_progress: Callable[[float], None]) -> Parsed:
    listing = Listing.model_validate_json(request.path.read_bytes())
    plugin = source_named(request.settings[SOURCE_SETTING], request.plugins)
    manifest, pulse = Manifest(settings=request.settings), whereabouts.Pulse(on_progress)
    # Among the job's batches, it is cleared away even if this process is killed.
    (scratch := Blobs(request.blobs).batch(request.job_id)).mkdir(exist_ok=True)
    with tempfile.TemporaryDirectory(dir=scratch) as folder:
        rawdir = Path(folder).resolve()
        for name, snapshot in request.companions.items():
            (rawdir / name).parent.mkdir(parents=True, exist_ok=True)
            shutil.copyfile(snapshot, rawdir / name)
            pulse.beat(0)
        around = Surroundings(
            home=request.plugins[0].parent,
            rawdir_of=lambda name: rawdir,
            settings=request.settings,
            show_life=lambda: pulse.beat(0),
        )
        with running(plugin, around) as source:
            source.data_release_version = listing.version
            manifest.importers = {plugin.__name__: "basic"}
            manifest.inputs = {"recipe": recipe_of(source, request.plugins)}
            with OneBehind() as storing:
                _run(source, around, listing, _Batches(request, source, around, manifest, storing))
    manifest.release = _release(source, listing)
    return Parsed(manifest=manifest, remarks=around.findings.remarks())


def _run(source: Source, around: Surroundings, listing: Listing, batches: "_Batches") -> None:
    graph, last_file = source.graph, None
    graph.sink = batches.take
    hidden = secrets_in(source.files.values()).hidden

    def on_line(spot: Spot) -> None:
        nonlocal last_file
        last_file = spot[0] or last_file
        graph.reading(spot)
        around.show_life()

    # The collector would otherwise look through all of polars' objects again and again.
    gc.freeze()
    try:
        with (
            watching(Path(source.rawdir), around.settings.get("encoding", "utf-8"), on_line),
            output_without(hidden),
        ):
            source.parse(listing.limit)
        graph.flush()
    except FileError as fault:
        line = fault.line or whereabouts.line[0] or None
        batches.finish()
        message = f"{last_file}: {fault}" if last_file and whereabouts.line[0] else str(fault)
        around.findings.error(hidden(message), rule=fault.rule, line=line, field=fault.field)
    except (Exception, SystemExit) as problem:
        if hidden(str(problem)) == str(problem):
            raise
        raise WordedCrashError(hidden(described(problem))) from None
    else:
        batches.finish()
    finally:
        gc.unfreeze()


class _Batches:
    """Each batch is worked on while the source adds the next."""

    def __init__(
        self,
        request: Request,
        source: Source,
        around: Surroundings,
        manifest: Manifest,
        storing: OneBehind,
    ) -> None:
        self._request, self._source, self._around = request, source, around
        self._manifest = manifest
        self._findings = Findings()
        self._storing = storing
        self._counts: Counter[str] = Counter()
        self._first: dict[str, tuple[str | None, int | None, str]] = {}

    def take(self, triples: list[Added], places: dict[int, Spot]) -> None:
        prefixes = _prefixes(self._source)
        rows = as_columns(triples, list(prefixes))
        self._storing.do(partial(self._store, rows, places, prefixes), rows.estimated_size())
        self._around.show_life()

    def finish(self) -> None:
        self._storing.wait()
        for rule, (file, line, example) in self._first.items():
            message = _WARNINGS[rule].format(count=self._counts[rule], example=example)
            self._findings.warn(f"{file}: {message}" if file else message, rule=rule, line=line)
        self._around.findings.absorb(self._findings)

    def _store(self, rows: pl.DataFrame, places: dict[int, Spot], prefixes: dict[str, str]) -> None:
        request, source = self._request, self._source
        rows = placed(rows, places)
        if strangers := set(rows["file"].drop_nulls().unique()) - request.companions.keys():
            message = f"graph.at names {min(strangers)!r}, which is not among the source's files."
            self._findings.error(message, rule="source")
        if len(request.companions) == 1:
            rows = rows.with_columns(file=pl.lit(next(iter(request.companions))))
        rows = self._sound(rows)
        if rows.height and not self._findings.error_count:
            base = prefixes[SKOLEM_PREFIX] if source.graph.are_bnodes_skized else None
            rows = expanded(with_blank_nodes(rows, source.name, base), prefixes)
            self._manifest.batches += write_batches(
                Blobs(request.blobs), request.job_id, "triples", type(source).__name__, rows
            )

    def _sound(self, rows: pl.DataFrame) -> pl.DataFrame:
        lacks = {name: pl.col(name).fill_null("") == "" for name in ("subject", "predicate")}
        fault = pl.coalesce(
            "fault",
            *(pl.when(lacks[name]).then(pl.lit(f"A triple has no {name}.")) for name in lacks),
        )
        message = pl.concat_str("file", fault, separator=": ", ignore_nulls=True)
        self._findings.errors(rows.filter(fault.is_not_null()), message, rule="term")
        rows = rows.filter(fault.is_null())
        is_empty = pl.col("object").is_null() | ((pl.col("object") == "") & ~pl.col("is_literal"))
        self._note("empty", rows.filter(is_empty), pl.format("{} {}", "subject", "predicate"))
        self._note("guess", rows.filter("is_doubtful"), pl.col("object"))
        return rows.filter(~is_empty)

    def _note(self, rule: str, rows: pl.DataFrame, example: pl.Expr) -> None:
        if rows.height:
            self._counts[rule] += rows.height
            first = rows.head(1).select("file", "line", example.str.head(200).alias("example"))
            self._first.setdefault(rule, first.row(0))


def _prefixes(source: Source) -> dict[str, str]:
    """The source may have changed its map, or put another in its place."""
    return source.graph.curie_map | source.curie_map


def _release(source: Source, listing: Listing) -> Release:
    owns = [source.owns] if isinstance(source.owns, str) else source.owns
    return Release(
        graph=listing.graph,
        title=source.ingest_title,
        description=source.ingest_description or None,
        source=source.ingest_url,
        logo=source.ingest_logo,
        licence=source.license_url,
        rights=source.data_rights,
        version=str(version) if (version := source.data_release_version) else None,
        inputs=listing.files,
        prefixes=_prefixes(source),
        foreign_prefixes=sorted(
            CURIE_MAP.keys() - _MINTED_PREFIXES - type(source).curie_map.keys() - set(owns)
        ),
        limit=listing.limit,
    )
