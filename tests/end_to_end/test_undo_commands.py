"""`undo` and `retry` beside running services."""

import json
import secrets

from forebay.settings import load_settings
from forebay_cli.work.revise import retry_jobs
from tests.api.test_api import client_of
from tests.end_to_end.processes import Installation, ended_jobs, state_count
from tests.harness import embedded, track, until


async def test_over_kafka_an_undo_waits_for_a_writer_and_commands_work_beside_it(
    tmp_path, postgres_url, kafka_server, capsys
):
    settings = {"kafka": kafka_server.hosts, "topic_prefix": f"{secrets.token_hex(4)}."}
    async with embedded(tmp_path, postgres_url) as forebay:
        first = await forebay.ingest("a.rep", track((0, 1)))
        second = await forebay.ingest("a.rep", track((0, 2), (1, 2)))
        await ended_jobs(forebay.db, 2)
    with Installation(tmp_path, postgres_url, **settings) as site:
        async with (
            embedded(tmp_path, postgres_url, working=False) as forebay,
            client_of(forebay) as client,
        ):
            # No writer is running and the event is lost, as if a command had been killed.
            pending = (await client.post(f"/jobs/{second.id}/undo")).json()
            assert (pending["status"], pending["attempt"]["action"]) == ("committed", "undo")
            site.start("run")

            async def is_undone():
                job = await forebay.job(second.id)
                return job.status == "undone" and not job.attempt

            await until(is_undone)
            assert await ended_jobs(forebay.db, 2) == [("a.rep", "committed"), ("a.rep", "undone")]
            assert await state_count(forebay.db) == 1
            beside = load_settings({"home": tmp_path, "db": postgres_url, **settings})
            assert await retry_jobs(beside, [], {"status": ["undone"]}, {}, as_json=True) == 0
            again = json.loads(capsys.readouterr().out)
            assert (again["id"], again["status"]) == (second.id, "committed")
            told = [(job["id"], job["status"]) for job in site.jobs_from("undo", second.id)]
            assert told == [(second.id, "undone"), (first.id, "committed")]
