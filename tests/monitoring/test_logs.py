import json
import logging
from pathlib import Path
from typing import get_args

from forebay.logs import Action, JsonLines, TextLines, about

FORGED = "a.rep\n2024-05-01 00:00:00 committed\r\x1b[2J\u2028\udcff"


def test_a_name_cannot_start_a_line_of_its_own():
    problem = ValueError(FORGED)
    record = logging.getLogger("forebay").makeRecord(
        *("forebay", logging.ERROR, "", 0, "%s: fault", (FORGED,), (ValueError, problem, None)),
        extra=about("job_fault", "abc", file=FORGED),
    )
    first, *others = TextLines().format(record).splitlines()
    assert first.isprintable() and first.endswith("fault (job abc)")
    assert others and all(line.startswith("    ") and line.isprintable() for line in others)
    (line,) = JsonLines().format(record).splitlines()
    said = json.loads(line.encode())
    assert (said["action"], said["job_id"], said["file"]) == ("job_fault", "abc", FORGED)


def test_the_manual_has_every_action():
    manual = (Path(__file__).parents[2] / "docs/monitoring.md").read_text()
    assert [action for action in get_args(Action) if f"`{action}`" not in manual] == []
