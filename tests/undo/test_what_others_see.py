"""Undo and retry as lists, feeds and limited tokens see them."""

from forebay.ledger import revising
from tests.api.test_access import OWNER, client_with, guarded
from tests.harness import gauge


async def test_attempts_stay_out_of_sight_and_limited_tokens_change_nothing_hidden(
    tmp_path, db_target
):
    async with (
        guarded(tmp_path / "home", db_target, working=False) as forebay,
        client_with(forebay, OWNER) as owner,
        client_with(forebay, "sender") as sender,
    ):

        async def ended_as(status, name, folder, privacy, twin=None):
            """As the writer leaves a job. No stage runs, so attempts stay on their way."""
            job_id = await forebay.receive(name, gauge((0, 1)), folder=folder)
            await forebay.db.execute(
                "UPDATE jobs SET status = $2, privacy = $3, duplicate_of = $4 WHERE id = $1",
                *(job_id, status, privacy, twin),
            )
            return job_id

        old, new = [await ended_as("committed", name, "open", "Public") for name in "ab"]
        await ended_as("duplicate", "copy", None, "Private", twin=old)
        hidden = await ended_as("committed", "c", None, "Private")
        await forebay.db.execute(
            "INSERT INTO spans (job, kind, key_id, first_time, last_time)"
            " SELECT rank, 'readings', 1, received_at, received_at FROM jobs WHERE id = $1",
            hidden,
        )
        assert (await sender.post(f"/jobs/{old}/undo")).status_code == 403
        assert (await sender.post(f"/jobs/{new}/undo")).status_code == 202
        for settings, code in [({}, 403), ({"on_conflict": "keep"}, 202)]:
            given = {"settings": {"location": "secret", **settings}}
            assert (await sender.post(f"/jobs/{old}/retry", json=given)).status_code == code

        await revising.retry(forebay.runtime, hidden, {})
        assert len(await forebay.jobs()) == 4
        assert 'forebay_files{status="received"} 0' in (await owner.get("/metrics")).text

        # The old file's retry ends last, and an attempt is rejected.
        await forebay.db.execute(
            "UPDATE jobs SET changed_at = clock_timestamp() WHERE id = $1", old
        )
        await forebay.db.execute(
            "UPDATE jobs SET status = 'rejected', changed_at = clock_timestamp()"
            " WHERE attempt_of = $1",
            old,
        )
        assert len(await forebay.jobs()) == 5
        (feed,) = [one for one in (await owner.get("/feeds")).json()["items"] if one["last_job"]]
        received = (await owner.get(f"/jobs/{new}")).json()["received_at"]
        assert (feed["last_new_data"], feed["failing"]) == (received, False)
