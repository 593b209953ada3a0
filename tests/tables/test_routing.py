"""Files and members that go to tables by pattern."""

import json
import os
import re
from pathlib import Path

import pytest
from click.testing import CliRunner

from forebay.tables.routes import routed
from forebay_cli.main import main
from tests.archives.packing import tarred, zipped
from tests.tables.test_load_command import MANUAL, load, rows, statuses, tables, write

ROUTES = "--data in -t 'claims=claims*.csv' -t 'providers=providers*.jsonl'"
PINNED = "{}:\n  tables:\n    claims: {{columns: [id: TEXT]}}\n"


@pytest.fixture(autouse=True)
def deliveries(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    write({"in/claims_01.zip": zipped(month(1) | {"notes.csv": "n\n9\n"})})
    write({"in/claims_02.tar.gz": tarred(month(2), "gz"), "in/Claims_late.csv": "id\n3\n"})
    for path in Path("in").iterdir():
        os.utime(path, (0, 0))


def month(number):
    return {f"claims_{number}.csv": f"id\n{number}\n", "providers.jsonl": f'{{"p": {number}}}\n'}


def forebay(*words):
    return CliRunner().invoke(main, words)


def values(table, column):
    return [value for (value,) in rows(f"SELECT {column} FROM {table} ORDER BY 1")]


def check_gathered_and_undone(domain):
    claims, providers = f"{domain}_claims", f"{domain}_providers"
    assert (values(claims, "id"), values(providers, "p")) == (["1", "2", "3"], [1, 2])
    assert values(f"{domain}_claims_01_notes", "n") == [9]
    archives = rows("SELECT id FROM jobs WHERE archive IS NOT NULL ORDER BY file")
    assert len(archives) == 2
    assert forebay("undo", archives[1][0]).exit_code == 0
    assert (values(claims, "id"), values(providers, "p")) == (["1", "3"], [1])


def test_load_gathers_each_table_once_and_an_undo_takes_out_one_archive():
    write({"r.yaml": PINNED.format("d")})
    flags = f"{ROUTES} --registry r.yaml --json"
    assert load(flags).exit_code == 0
    registry = Path("r.yaml").read_text()
    assert re.findall(r"^    (\w+):", registry, re.M) == ["claims", "claims_01_notes", "providers"]
    assert list(statuses(load(flags)).values()) == ["duplicate"] * 3
    assert Path("r.yaml").read_text() == registry
    check_gathered_and_undone("d")
    assert load(f"{flags} --incremental").exit_code == 0
    assert values("d_claims", "id") == ["1", "3"]
    assert load("--drop -t 'claims=c*' -t 'providers=p*'").exit_code == 0
    assert tables() == ["d_claims_01_notes"]


def watch_as_in_the_manual():
    folder = re.findall(r"```toml\n(.*?)```", MANUAL.read_text(), re.DOTALL)[0]
    write({"forebay-data/forebay.toml": folder.replace("/srv/drop/acme", "../in")})


def test_the_manuals_folder_does_the_same():
    watch_as_in_the_manual()
    write({"forebay-data/registry/acme.yaml": PINNED.format("acme")})
    assert forebay("run", "--once").exit_code == 0
    assert statuses(forebay("run", "--once", "--json")) == {}
    check_gathered_and_undone("acme")


def test_an_undone_delivery_stays_out_when_its_directory_comes_to_be_watched():
    write({"forebay-data/registry/acme.yaml": PINNED.format("acme")})
    assert load(f"{ROUTES} --domain acme").exit_code == 0
    check_gathered_and_undone("acme")
    watch_as_in_the_manual()
    assert forebay("run", "--once").exit_code == 0
    assert values("acme_claims", "id") == ["1", "3"]


def test_jobs_lists_only_those_that_need_attention():
    def in_need():
        return statuses(forebay("jobs", "--attention", "--json"))

    write({"in/claims_03.zip": zipped(month(4))[:60]})
    load(ROUTES)
    assert in_need() == {"claims_03.zip": "rejected"}
    write({"in/claims_03.zip": zipped(month(4))})
    assert load(ROUTES).exit_code == 0
    assert in_need() == {}


def test_a_file_that_matches_two_tables_is_rejected_until_one_is_chosen():
    result = load("--data in/Claims_late.csv -t 'a=claims*' -t 'b=*.csv' --json")
    job = json.loads(result.stdout)
    assert job["status"] == "rejected"
    assert "a (claims*) and b (*.csv)" in job["errors"][0]["message"]
    assert forebay("retry", job["id"], "--set", "table=b").exit_code == 0
    assert tables() == ["d_b"]


@pytest.mark.parametrize(
    ("file", "patterns", "table"),
    [
        ("claims.zip/other.csv", "claims*", None),
        ("a.zip/x/b.csv", "c.csv,x/*.csv", "t"),
        ("a.zip/b.csv", "a/b.csv", "t"),
        ("b.csv.gz/b.csv", "*.csv.gz", "t"),
    ],
)
def test_only_a_pattern_with_a_slash_looks_at_the_path(file, patterns, table):
    assert routed(file, {"domain": "d", "table.T": patterns}).get("table") == table


@pytest.mark.parametrize(
    ("flags", "said"),
    [
        ("-t a -t b", "NAME=PATTERN"),
        ("-t a -t b=c", "either one table"),
        ("-t 1=c", "not a valid table"),
        ("-t a=", "not a valid table.a"),
        ("--registry r.yaml", "--table 'claims=claims*.csv'"),
    ],
)
def test_a_wrong_call_says_what_to_write(flags, said):
    write({"r.yaml": "d:\n  tables:\n    claims: {source: 'claims*.csv'}\n"})
    result = load(f"--data in {flags}")
    assert (result.exit_code, said in result.stderr) == (2, True), result.stderr


def test_a_wildcard_in_a_files_own_name_leaves_the_registry_usable():
    write({"why?.csv": "v\n1\n"})
    assert [load("--data why?.csv").exit_code for _ in range(2)] == [0, 0]
