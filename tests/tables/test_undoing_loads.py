"""`forebay undo` between runs of `forebay load`."""

import json
from pathlib import Path

import pytest
from click.testing import CliRunner

from forebay_cli.main import main
from tests.archives.packing import zipped
from tests.tables.test_load_command import load, rows, write


@pytest.fixture(autouse=True)
def in_a_directory_of_its_own(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    write({"in/a.csv": "v\n1\n", "in/b.csv": "v\n2\n"})
    write({"in/c.zip": zipped({"c.csv": "v\n3\n", "d.csv": "v\n4\n"})})


def loaded(flags=""):
    result = load(f"--data in -t t --registry r.yaml --json {flags}")
    assert result.exit_code == 0, result.output
    return {job["file"]: job["id"] for job in map(json.loads, result.stdout.splitlines())}


def undo(*job_ids):
    return CliRunner().invoke(main, ["undo", *job_ids])


def cells():
    return [v for (v,) in rows("SELECT v FROM d_t ORDER BY v")]


def test_an_incremental_load_leaves_undone_files_out_but_not_dropped_ones():
    jobs = loaded()
    assert undo(jobs["b.csv"], jobs["c.zip/c.csv"]).exit_code == 0
    assert (loaded("--incremental"), cells()) == ({}, [1, 4])
    assert undo(jobs["c.zip"]).exit_code == 0
    assert (loaded("--incremental"), cells()) == ({}, [1])
    assert set(loaded("--incremental --drop")) == {"a.csv"}
    assert CliRunner().invoke(main, ["retry", jobs["c.zip"]]).exit_code == 0
    assert cells() == [1, 3, 4]
    loaded("--incremental --drop")
    assert cells() == [1, 3, 4]
    loaded()
    assert cells() == [1, 2, 3, 4]


def test_an_undo_takes_out_a_file_that_was_loaded_again_after_edits():
    first, registry = loaded(), Path("r.yaml")
    for old, new in [("unless excluded", "explicit"), ("[FILE, RECORD]", "[v]")]:
        registry.write_text(registry.read_text().replace(old, new))
        last = loaded()
    for name in ("b.csv", "c.zip"):
        refused = undo(first[name])
        assert (refused.exit_code, last[name] in refused.output) == (1, True), refused.output
        assert undo(last[name]).exit_code == 0
    assert cells() == [1]


def test_an_undo_takes_out_a_file_that_was_loaded_again_by_a_reset():
    loaded()
    assert undo(loaded("--reset")["a.csv"]).exit_code == 0
    assert cells() == [2, 3, 4]
