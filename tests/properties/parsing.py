"""All that the parser does with a file, in this process. An exception here is a failed job."""

import tempfile
from dataclasses import dataclass
from pathlib import Path

from forebay.batches import read_batch
from forebay.blobs import Blobs
from forebay.file_settings import check_file_settings
from forebay.jobs import Remarks
from forebay_parser.parse import parse
from forebay_parser.request import Request


@dataclass
class Outcome:
    importers: list[str]
    remarks: Remarks
    #: By kind.
    rows: dict[str, list[dict]]

    def columns(self, kind, *names):
        """Tuples in the order of lines, of a file that had neither errors nor questions."""
        assert (self.remarks.errors, self.remarks.questions) == ([], [])
        rows = sorted(self.rows.get(kind, []), key=lambda row: row["line"])
        return [tuple(map(row.get, names)) for row in rows]


def parsed(content, name, companions=None, plugins=(), **settings):
    with tempfile.TemporaryDirectory() as scratch:
        folder = Path(scratch)

        def saved(name, content):
            (folder / name).write_bytes(content.encode() if isinstance(content, str) else content)
            return folder / name

        blobs = Blobs(folder / "blobs")
        blobs.batch("job").mkdir(parents=True, exist_ok=True)
        request = Request(
            job_id="job",
            name=name,
            path=saved("snapshot", content),
            companions={one: saved(one, data) for one, data in (companions or {}).items()},
            blobs=blobs.root,
            plugins=list(plugins),
            formats=folder / "formats",
            settings=check_file_settings(settings),
        )
        result, rows = parse(request, lambda share: None), {}
        for batch in result.manifest.batches:
            rows.setdefault(batch.kind, []).extend(read_batch(blobs, batch).to_dicts())
        return Outcome(list(result.manifest.importers), result.remarks, rows)
