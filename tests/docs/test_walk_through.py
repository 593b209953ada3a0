"""The page is the script: its files are saved, and its commands run, in the order shown."""

import os
import re
import shutil
import signal
import subprocess
import sys
from pathlib import Path

from tests.handler.databases import unavailable

PAGE = (Path(__file__).parents[2] / "docs" / "walk-through.md").read_text(encoding="utf-8")
STEP = re.compile(r"(?:this as `(\S+)`:\n\n```\w+|```console)\n(.*?)```", re.DOTALL)
JOB_ID = re.compile(r"\b[0-9a-f]{16}\b")


def plain(text):
    """Versions of sqlite3 pad their columns differently."""
    return "\n".join(" ".join(line.split()) for line in text.splitlines())


def with_real_ids(text, ids):
    return JOB_ID.sub(lambda shown: ids.get(shown[0], shown[0]), text)


def matches(shown, printed, ids):
    """`...` is any text. An id that the page shows for the first time is learnt."""
    shown = plain(shown)
    pattern = ".*".join(map(re.escape, shown.split("...")))
    pattern = JOB_ID.sub(lambda found: f"({ids.get(found[0], '[0-9a-f]{16}')})", pattern)
    if match := re.fullmatch(pattern, plain(printed), re.DOTALL):
        ids.update(zip(JOB_ID.findall(shown), match.groups(), strict=True))
    return bool(match)


def start(command):
    streams = {"stdin": subprocess.DEVNULL, "stdout": subprocess.PIPE, "stderr": subprocess.STDOUT}
    return subprocess.Popen(f"exec {command}", shell=True, text=True, **streams)


def watch_until_shown(process, shown, ids):
    """The demo's jobs end in any order, and it runs until it is stopped."""
    awaited = shown.splitlines()
    try:
        while awaited and (printed := process.stdout.readline()):
            awaited = [line for line in awaited if not matches(line, printed, ids)]
    finally:
        process.send_signal(signal.SIGINT)
        process.communicate()
    assert (awaited, process.returncode) == ([], 0)


def test_the_commands_print_what_the_page_shows(tmp_path, monkeypatch):
    if not shutil.which("sqlite3"):
        unavailable("sqlite3 is not on the PATH")
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("PATH", str(Path(sys.executable).parent), prepend=os.pathsep)
    monkeypatch.setenv("FOREBAY_PORT", "0")
    ids, commands_run = {}, 0
    for name, block in STEP.findall(PAGE):
        if name:
            Path(name).write_text(block, encoding="utf-8")
            continue
        for step in re.split(r"^\$ ", block, flags=re.MULTILINE)[1:]:
            command, _, shown = step.partition("\n")
            process = start(with_real_ids(command, ids))
            if command == "forebay demo":
                watch_until_shown(process, shown, ids)
            else:
                printed = process.communicate()[0]
                assert matches(shown, printed, ids), f"$ {command}\n{printed}"
            commands_run += 1
    assert commands_run == PAGE.count("\n$ ")
    assert "317" in Path("source.html").read_text(encoding="utf-8")
