"""The topics that Forebay creates, and how long each keeps its events."""

from aiokafka.admin import AIOKafkaAdminClient, NewTopic
from aiokafka.errors import TopicAlreadyExistsError, for_code

from forebay.events import OUTWARD_TOPICS, Topic

DEAD_LETTERS = "dead-letters"
PARTITIONS = 12
# A report with all the findings that it may list is larger than Kafka's default of 1 MiB.
MAX_EVENT_BYTES = 16 * 2**20

_DAY_MS = 24 * 3600 * 1000


async def create_topics(admin: AIOKafkaAdminClient, prefix: str) -> None:
    """Topics that exist are left as their administrator has them."""
    present = set(await admin.list_topics())
    topics = [_new(prefix, name) for name in (*Topic, DEAD_LETTERS) if prefix + name not in present]
    if not topics:
        return
    response = await admin.create_topics(topics)
    for name, code, message in response.topic_errors:
        # Another service may have won the race.
        if code not in (0, TopicAlreadyExistsError.errno):
            raise for_code(code)(f"cannot create the topic {name}: {message}")


def _new(prefix: str, name: str) -> NewTopic:
    # The ledger announces a waiting job again, so work that expires is not lost.
    days = 30 if name in (*OUTWARD_TOPICS, DEAD_LETTERS) else 3
    # Only whole segments are deleted.
    limits = {"retention.ms": days * _DAY_MS, "segment.ms": _DAY_MS}
    limits["max.message.bytes"] = MAX_EVENT_BYTES
    partitions = PARTITIONS
    if name == DEAD_LETTERS:
        partitions = 1
        limits |= {"retention.bytes": 256 * 2**20, "segment.bytes": 32 * 2**20}
    settings = {"cleanup.policy": "delete"} | {key: str(limit) for key, limit in limits.items()}
    # -1 asks for the broker's replication. aiokafka allows it only beside (empty) assignments.
    return NewTopic(prefix + name, partitions, -1, replica_assignments={}, topic_configs=settings)
