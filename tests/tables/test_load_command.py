"""`forebay load`, `LoaderConfig`, and a watched folder of tables."""

import asyncio
import gzip
import json
import os
import re
import shlex
import shutil
import sqlite3
import subprocess
import tarfile
import zipfile
from contextlib import closing
from pathlib import Path
from urllib.parse import parse_qsl, urlsplit

import asyncpg
import pytest
from click.testing import CliRunner

from forebay.errors import UsageError
from forebay.file_settings import check_file_settings
from forebay.sdk import LoaderConfig
from forebay.settings import load_settings
from forebay.tables.patterns import matches
from forebay_cli.main import main
from forebay_cli.work.table_files import table_files
from tests.end_to_end.processes import FOREBAY
from tests.tables.made_with_r import FST, unpacked

MANUAL = Path(__file__).parents[2] / "docs/tables.md"


@pytest.fixture(autouse=True)
def in_a_directory_of_its_own(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def write(files):
    for name, content in files.items():
        Path(name).parent.mkdir(parents=True, exist_ok=True)
        Path(name).write_bytes(content.encode() if isinstance(content, str) else content)


def load(flags):
    return CliRunner().invoke(main, ["load", "--domain", "d", *shlex.split(flags)])


def statuses(result):
    return {job["file"]: job["status"] for job in map(json.loads, result.stdout.splitlines())}


def rows(sql):
    with closing(sqlite3.connect("forebay-data/forebay.db")) as db, db:
        return db.execute(sql).fetchall()


def tables():
    listed = rows("SELECT name FROM sqlite_schema WHERE type = 'table' AND name GLOB 'd_*'")
    return sorted(name for (name,) in listed)


def listed(*paths, patterns=(), registry="r.yaml"):
    listing = table_files(list(map(Path, paths)), patterns, Path(registry), load_settings({}))
    skipped = {str(path): why for path, why in listing.skipped.items()}
    return [found.relative for found in listing.files], skipped


@pytest.mark.parametrize(
    ("pattern", "name", "is_taken"),
    [
        ("*.csv", "a/b/c.csv", True),
        ("*.csv", "C.CSV", True),
        ("*.csv", "c.csv.gz", True),
        ("*.csv", "c.tsv", False),
        ("a*.csv", "dir/a1.csv", True),
        ("a*.csv", "dir/ba.csv", False),
        ("**/x_*.csv", "x_1.csv", True),
        ("**/x_*.csv", "a/b/x_1.csv", True),
        ("a/**/x.csv", "a/x.csv", True),
        ("a/*.csv", "all.zip/a/b/x.csv", True),
        ("a/*.csv", "b/x.csv", False),
    ],
)
def test_patterns(pattern, name, is_taken):
    assert matches(name, [pattern]) is is_taken


def test_each_file_is_taken_once_and_all_that_is_skipped_is_listed():
    names = ["a/b/deep.csv", "readme_counts.csv", "x.zip", "README.md", ".hidden.csv", "o.tsv"]
    write(dict.fromkeys([*names, "r.yaml", "database.ini", "forebay-data/inbox/i.csv"], "v\n1\n"))
    files, skipped = listed(".", "a", patterns=["*.csv", "*.ini", "*.yaml", "*.md"])
    assert files == ["a/b/deep.csv", "readme_counts.csv", "x.zip"]
    assert skipped == {
        "README.md": "a document or picture",
        ".hidden.csv": "hidden or temporary",
        "o.tsv": "does not match --pattern",
        "r.yaml": "the registry",
        "database.ini": "a connection file",
        "forebay-data": "Forebay's home",
    }


def test_a_wildcard_that_the_shell_expanded_still_means_the_wildcard():
    write(dict.fromkeys(["here.csv", "in/a.csv", "in/b.csv"], "v\n1\n"))
    assert listed("in", patterns=["here.csv"])[0] == ["a.csv", "b.csv"]
    write({"a.csv": ""})
    assert listed("in", patterns=["a.csv", "here.csv"])[0] == ["a.csv", "b.csv"]
    assert listed("in", patterns=["a.csv"])[0] == ["a.csv"]


@pytest.mark.parametrize(
    ("flags", "message"),
    [
        ("", "--data"),
        ("--data nowhere", "nowhere cannot be read"),
        ("--data in --pattern *.tsv", "in/a.csv: does not match"),
        ("--data in --domain forebay", "belongs to Forebay"),
        ("--data in -t 'a;b'", "not a valid table"),
        ("--data in --page 0", "--page"),
        ("--data in --connection x", "database.ini cannot be read"),
        ("--data in --drop --registry in/a.csv", "a.csv, line 1"),
    ],
)
def test_a_wrong_call_exits_2_and_touches_no_database(flags, message):
    write({"in/a.csv": "v\n1\n"})
    result = load(flags)
    assert (result.exit_code, message in result.stderr) == (2, True), result.output
    assert not Path("forebay-data/forebay.db").exists()


@pytest.mark.parametrize(
    "key", ["reset", "drop", "edits", "registry", "pattern", "sloppy", "limit"]
)
def test_settings_from_outside_name_no_path_and_replace_no_table(key):
    with pytest.raises(UsageError, match="no setting"):
        check_file_settings({key: "1"})


def section_for(postgres_url):
    url = urlsplit(postgres_url)
    keys = {"host": url.hostname, "port": url.port, "user": url.username, "password": url.password}
    keys |= {"database": url.path[1:], **dict(parse_qsl(url.query))}
    return "".join(f"{key}={value}\n" for key, value in keys.items() if value)


async def test_the_manuals_commands(postgres_url):
    section = section_for(postgres_url)
    write({"database.ini": f"[other]\n[postgres]\n{section}", "valuable/test_file.csv": "v\n1\n"})
    write({"valuable/data/x/y.csv": "zip\n02134\n", "valuable/data/z.tsv": "", "stray.csv": ""})
    commands = re.findall(r"^forebay load --domain my_schema .*", MANUAL.read_text(), re.MULTILINE)
    assert len(commands) == 4
    for command in commands:
        command = command.replace("/data/incoming/", "").replace("forebay", FOREBAY, 1)
        await asyncio.to_thread(subprocess.run, command, shell=True, check=True)
    db = await asyncpg.connect(postgres_url)
    try:
        stored = await db.fetch("SELECT zip, v FROM my_schema.x_y, my_schema.test_file")
    finally:
        await db.close()
    assert list(map(tuple, stored)) == [("02134", 1)]


def test_without_a_section_the_project_loaders_default_is_taken(postgres_url):
    write({"in/a.csv": "v\n1\n", "database.ini": f"[other]\n[nsaph2]\n{section_for(postgres_url)}"})
    assert "1 row in d.a" in load("--data in --db database.ini").output


def test_a_dry_run_needs_no_server_and_its_edited_registry_is_obeyed():
    write({"in/a.csv": "Site ID,n\n1,2\n", "in/b.csv": "v\n1\n"})
    dry = load("--data in --registry r.yaml --dryrun --drop --connection absent --json")
    assert (dry.exit_code, statuses(dry)) == (0, {"a.csv": "checked", "b.csv": "checked"})
    assert json.loads(dry.stdout.splitlines()[0])["preview"]["tables"] == {"d.a": 1}
    assert not list(Path("forebay-data").iterdir())
    registry = Path("r.yaml")
    written = registry.stat().st_ino
    assert load("--data in --registry r.yaml").exit_code == 0
    assert registry.stat().st_ino == written

    edited = registry.read_text().replace("site_id: {type: BIGINT", "site: {type: TEXT")
    registry.write_text(edited := edited.replace("    a:", "    # Renamed.\n    sites:"))
    again = load("--data in --registry r.yaml --json")
    assert statuses(again) == {"a.csv": "committed", "b.csv": "duplicate"}
    assert tables() == ["d_b", "d_sites"]
    assert rows("SELECT site, n FROM d_sites") == [("1", 2)]
    assert registry.read_text() == edited


def test_later_runs_load_what_is_new_or_changed_whatever_its_time():
    write({"in/b.csv": "v\n1\n", "in/c.csv": "v\n1\n", "in/z.csv.gz": gzip.compress(b"v\n5\n")})
    load("--data in")
    snapshots = set(Path("forebay-data/blobs/files").glob("*/*"))
    assert set(statuses(load("--data in --json")).values()) == {"duplicate"}
    assert set(Path("forebay-data/blobs/files").glob("*/*")) == snapshots

    write({"in/a.csv": "v\n3\n", "in/c.csv": "v\n2\n"})
    for name in ("a", "c"):
        os.utime(f"in/{name}.csv", (0, 0))
    later = load("--data in --incremental --json")
    assert statuses(later) == {"a.csv": "committed", "c.csv": "committed"}
    assert "b.csv: already loaded" in later.stderr
    assert rows("SELECT a.v, b.v, c.v, z.v FROM d_a a, d_b b, d_c c, d_z z") == [(3, 1, 2, 5)]

    rows("DROP TABLE d_b")
    assert statuses(load("--data in --incremental --json")) == {"b.csv": "committed"}


def test_data_may_be_files_and_archives_and_a_bad_file_fails_alone():
    write({"one.csv": "v\n1\n", "two.tsv": "v\n2\n", "bad.csv": "a,b\n1,2,3\n"})
    with zipfile.ZipFile("z.zip", "w") as zipped, tarfile.open("t.tgz", "w:gz") as tar:
        for name in ("one.csv", "two.tsv"):
            zipped.write(name)
            tar.add(name)
    result = load("--data=bad.csv one.csv z.zip t.tgz --pattern *.json **/o*.csv --threads 3")
    assert result.exit_code == 1
    assert tables() == ["d_one", "d_t_one", "d_z_one"]


def test_rows_that_are_still_in_a_sqlite_files_log_are_loaded():
    Path("in").mkdir()
    with closing(sqlite3.connect("in/a.db", isolation_level=None)) as db:
        db.executescript("CREATE TABLE t (v); INSERT INTO t VALUES (1); PRAGMA journal_mode = WAL")
        assert statuses(load("--data in --json")) == {"a.db": "committed"}
        db.execute("INSERT INTO t VALUES (2)")
        assert statuses(load("--data in/a.db --json")) == {"a.db": "committed"}
        shutil.make_archive("z", "zip", "in")
    assert load("--data z.zip --pattern *.db").exit_code == 0
    assert rows("SELECT v FROM d_a_t") == rows("SELECT v FROM d_z_a_t") == [(1,), (2,)]


def test_the_log_is_read_beside_a_sqlite_file_of_any_name():
    with closing(sqlite3.connect("map.gpkg", isolation_level=None)) as db:
        db.executescript("PRAGMA journal_mode = WAL; CREATE TABLE t (v); INSERT INTO t VALUES (1)")
        assert statuses(load("--data . --json")) == {"map.gpkg": "committed"}
    assert rows("SELECT v FROM d_map_t") == [(1,)]


def test_an_unfinished_transaction_of_a_sqlite_file_is_left_out():
    with closing(sqlite3.connect("a.db", isolation_level=None)) as db:
        db.execute("CREATE TABLE t (v, padding)")
        db.executemany("INSERT INTO t VALUES (1, ?)", [("x" * 3000,)] * 20)
        db.executescript("PRAGMA cache_size = 1; BEGIN; UPDATE t SET v = 2")
        write({f"in/{name}": Path(name).read_bytes() for name in ("a.db", "a.db-journal")})
    assert statuses(load("--data in --json")) == {"a.db": "committed"}
    assert rows("SELECT DISTINCT v FROM d_a_t") == [(1,)]


@pytest.mark.usefixtures("own_workers")
def test_a_damaged_file_that_crashes_its_library_is_rejected(tmp_path):
    content = bytearray(unpacked(FST, tmp_path).read_bytes())
    content[534:536] = bytes(2)  # the size of a block, which the library divides by
    write({"a.fst": bytes(content)})
    assert statuses(load("--data a.fst --json")) == {"a.fst": "rejected"}


def test_equal_namesakes_of_one_run_are_each_gathered_once():
    write({"north/count.csv": "v\n0\n", "south/count.csv": "v\n0\n"})
    for data in ("north", "north south", "south north", "south"):
        assert load(f"--data {data} -t t").exit_code == 0
        assert rows("SELECT count(*) FROM d_t") == [(1 if data == "north" else 2,)]


def test_reset_sloppy_limit_and_drop():
    write({"in/a.csv": "v\n1\n2\n3\n", "in/b.csv": "v\n4\n"})
    first = load("--data in -t t --limit 2 --page 1 --log 3 --verbose --parallelization none")
    assert rows("SELECT v FROM d_t ORDER BY v") == [(1,), (2,), (4,)]
    assert "3 rows loaded" in first.stderr
    assert "v BIGINT, from 'v'" in first.stderr

    Path("in/a.csv").rename("in/c.csv")
    load("--data in -t t --reset --sloppy")
    assert rows("SELECT count(*) FROM d_t") == [(3,)]
    load("--data in -t t --reset --autocommit")
    assert rows("SELECT v FROM d_t ORDER BY v") == [(1,), (2,), (3,), (4,)]

    rows("CREATE TABLE d_mine (x)")
    assert load("--drop --data in/b.csv").exit_code == 0
    assert tables() == ["d_b", "d_mine"]
    assert load("--drop").exit_code == 0
    assert tables() == ["d_mine"]


def test_python_gives_the_same_and_returns_the_jobs():
    write({"incoming/a.csv": "id,who\n1,Ann\n2,Bo,x\n"})
    example = re.findall(r"```python\n(.*?)```", MANUAL.read_text(), re.DOTALL)[0]
    exec(example, scope := {})
    assert [job.tables for job in scope["jobs"]] == [{"clinic_a": 1}]
    with pytest.raises(UsageError, match="limit"):
        LoaderConfig(domain="d", data="incoming", limit=-1).run()


def test_a_folder_loads_tables_with_the_registry_as_it_is_when_a_file_is_taken():
    folder = '[[folders]]\nname = "f"\npath = "../in"\ndomain = "d"\nregistry = "../in/r.yaml"\n'
    registry = "d:\n  tables:\n    a: {columns: [v: TEXT]}\n"
    write({"forebay-data/forebay.toml": folder, "in/r.yaml": registry, "in/a.csv": "v\n1\n"})
    write({"in/database.ini": "[a]\npassword=b\n"})
    os.utime("in/a.csv", (0, 0))

    def run():
        return CliRunner().invoke(main, ["run", "--once", "--json"])

    assert statuses(run()) == {"a.csv": "committed"}
    write({"in/r.yaml": f"{registry}    b: {{columns: [w: {{source: v}}]}}\n"})
    shutil.copy2("in/a.csv", "in/b.csv")
    assert statuses(run()) == {"b.csv": "committed"}
    assert rows("SELECT v, w FROM d_a, d_b") == [("1", 1)]

    write({"in/r.yaml": "d:\n  children: {}\n"})
    assert "r.yaml, line 2" in run().stderr


def test_a_folders_keys_for_tables_need_a_domain():
    write({"forebay-data/forebay.toml": '[[folders]]\nname = "inbox"\nregistry = "r.yaml"\n'})
    with pytest.raises(UsageError, match="set domain too"):
        load_settings({})


def test_a_gathered_copy_is_loaded_once_its_original_changes():
    write({"data/a.csv": "v\n1\n", "data/b.csv": "v\n1\n"})
    flags = "--data data --table t --json"
    assert statuses(load(flags)) == {"a.csv": "committed", "b.csv": "duplicate"}
    write({"data/a.csv": "v\n2\n"})
    assert statuses(load(flags)) == {"a.csv": "committed", "b.csv": "committed"}
    assert rows("SELECT v FROM d_t ORDER BY v") == [(1,), (2,)]


def test_the_command_waits_for_the_files_that_a_text_column_has_read_again():
    write({"in/a.csv": "v\n1.50\nNA\n"})
    load("--data in --table t")
    write({"in/b.csv": "v\nx\n"})
    assert load("--data in --table t").exit_code == 0
    assert rows("SELECT v FROM d_t ORDER BY _job, _line") == [("1.50",), ("NA",), ("x",)]
    assert set(statuses(load("--data in --table t --json")).values()) == {"duplicate"}
