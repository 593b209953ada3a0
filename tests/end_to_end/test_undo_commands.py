"""`undo` and `retry` beside running services."""

import secrets

from tests.end_to_end.processes import Installation, ended_jobs, state_count
from tests.harness import track, until


async def test_over_kafka_an_undo_waits_for_a_writer_and_commands_work_beside_it(
    tmp_path, postgres_url, kafka_server
):
    settings = {"kafka": kafka_server.hosts, "topic_prefix": f"{secrets.token_hex(4)}."}
    with Installation(tmp_path, postgres_url, **settings) as site:
        site.drop("a.rep", track((0, 1)))
        (first,) = site.jobs_from("run", "--once")
        api = site.start("service", "api")
        site.drop("a.rep", track((0, 2), (1, 2)))
        (second,) = site.jobs_from("import", site.inbox / "a.rep")
        async with site.database() as db, await site.client_of(api) as client:
            # No writer is running, so the undo has to wait for one.
            pending = (await client.post(f"/jobs/{second['id']}/undo")).json()
            assert (pending["status"], pending["attempt"]["action"]) == ("committed", "undo")
            (site.inbox / "a.rep").unlink()
            site.start("run")

            async def is_undone():
                job = (await client.get(f"/jobs/{second['id']}")).json()
                return job["status"] == "undone" and not job["attempt"]

            await until(is_undone)
            assert await ended_jobs(db, 2) == [("a.rep", "committed"), ("a.rep", "undone")]
            assert await state_count(db) == 1
            (again,) = site.jobs_from("retry", "--status", "undone")
            assert (again["id"], again["status"]) == (second["id"], "committed")
            told = [(job["id"], job["status"]) for job in site.jobs_from("undo", second["id"])]
            assert told == [(second["id"], "undone"), (first["id"], "committed")]
