"""A workbook that is read a sheet at a time, and what a dry run says of a counter."""

import json
import sqlite3
from contextlib import closing

from openpyxl import Workbook

from tests.in_process import command


def job_of(home, *arguments):
    done = command(*arguments, "--home", home, "--json")
    assert done.returncode == 0, done.stdout + done.stderr
    return json.loads(done.stdout)


def values_in(home):
    with closing(sqlite3.connect(home / "forebay.db")) as database:
        return [value for (value,) in database.execute("SELECT value FROM readings ORDER BY time")]


def test_another_sheet_is_added_and_a_retry_swaps_one(tmp_path):
    book, path, home = Workbook(), tmp_path / "dips.xlsx", tmp_path / "home"
    for month, name in enumerate(["Jan", "Feb", "Mar"], 1):
        sheet = book.create_sheet(name)
        sheet.append(["time", "station", "level (m)"])
        sheet.append([f"2024-0{month}-15T12:00Z", "Mill", month])
    book.save(path)

    job_of(home, "import", path, "--set", "sheet=Jan")
    second = job_of(home, "import", path, "--set", "sheet=Feb")
    assert values_in(home) == [1, 2]
    assert job_of(home, "import", path, "--set", "sheet=Jan")["status"] == "duplicate"

    job_of(home, "retry", second["id"], "--set", "sheet=Mar")
    assert values_in(home) == [1, 3]


def test_a_dry_run_counts_the_steps_of_a_counter_as_its_commit_does(tmp_path):
    path, layout, home = tmp_path / "rain.txt", tmp_path / "rain.yaml", tmp_path / "home"
    path.write_text("Time;Tips\n2024-05-01 12:00;310\n2024-05-01 13:00;312\n2024-05-01 14:00;317\n")
    layout.write_text(
        "date_column: Time\ntimezone: UTC\n"
        "classifications: [{variable: rain, value: Tips, unit: mm, incremental: true}]\n"
    )
    arguments = ["import", path, "--format", layout, "--set", "location=Mill"]

    tried = job_of(home, *arguments, "--dry-run")
    assert tried["preview"]["kinds"]["readings"]["rows"] == 2
    assert job_of(home, *arguments)["counts"]["readings"] == 2
