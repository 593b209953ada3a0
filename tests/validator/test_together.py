"""A group of small files is validated in one step, with the outcomes that each would have alone."""

from forebay.jobs import Status
from forebay.ledger.claims import claim_small
from forebay_cli import assembly
from forebay_validator.stage import Validator
from tests.harness import embedded, gauge, track, until


async def test_each_file_of_a_group_ends_as_it_would_alone(tmp_path):
    files = {
        "sound.csv": gauge((0, 1), (1, 2)),
        "repeats.csv": gauge((0, 1), (0, 1)),
        "conflict.csv": gauge((0, 1), (0, 2)),
        "asks.csv": gauge((0, -9999), (1, 2)),
        "sound.rep": track((0, 1), (1, 1)),
        "backwards.rep": track((1, 1), (0, 1)),
    }
    async with embedded(tmp_path, working=False) as forebay:
        job_ids = [await forebay.receive(name, text) for name, text in files.items()]

        async def all_are_parsed():
            return all(job.status == Status.VALIDATING for job in await forebay.jobs())

        async with assembly.running(assembly.parser(forebay.runtime)):
            await until(all_are_parsed)
        claiming = ("token", Status.VALIDATING, Status.VALIDATING)
        group = await claim_small(forebay.db, job_ids, *claiming, 1000)
        validator = Validator(forebay.runtime, pool=None)

        assert (await validator.work_together(group)).keys() == set(job_ids)
        assert [(job.file, job.status, len(job.warnings)) for job in await forebay.jobs()] == [
            ("sound.csv", "writing", 0),
            ("repeats.csv", "writing", 1),
            ("conflict.csv", "rejected", 0),
            ("asks.csv", "held", 0),
            ("sound.rep", "writing", 0),
            ("backwards.rep", "writing", 1),
        ]
