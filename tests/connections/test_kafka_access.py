import logging
import secrets

import pytest
import trustme

from deploy.throwaway.kafka import USER
from forebay.bus.kafka_access import access_from
from forebay.errors import OutageError, UsageError
from forebay.events import Event, Topic
from forebay.settings import load_settings
from forebay_cli.assembly import open_bus
from tests.harness import until


@pytest.fixture
def bus_for(kafka_server, tmp_path):
    def bus_for(listener, **changes):
        kafka = {"ca": kafka_server.directory / "ca.pem"}
        if listener == "ssl":
            kafka["certificate"] = kafka_server.directory / "client.pem"
        else:
            kafka |= {"username": USER, "password": kafka_server.password}
        options = {f"kafka_{key}": value for key, value in (kafka | changes).items()}
        options |= {"kafka": kafka_server.hosts_for(listener), "topic_prefix": "secure."}
        return open_bus(load_settings({"home": tmp_path, **options}))

    return bus_for


@pytest.mark.parametrize(
    ("listener", "mechanism"), [("sasl_ssl", None), ("sasl_ssl", "PLAIN"), ("ssl", None)]
)
async def test_events_travel_securely(bus_for, listener, mechanism, kafka_server, caplog):
    caplog.set_level(logging.DEBUG)
    event = Event(job_id=secrets.token_hex(4))
    async with bus_for(listener, mechanism=mechanism) as bus, bus.subscribe(Topic.FILES) as events:
        await bus.publish(Topic.FILES, event)
        assert await events.receive() == event
        await events.acknowledge()
    assert kafka_server.password not in caplog.text


async def test_a_refusal_names_its_cause(bus_for, tmp_path):
    trustme.CA().cert_pem.write_to_path(tmp_path / "other.pem")
    for listener, changes, words in [
        ("sasl_ssl", {"password": "hunter2"}, "refused kafka_username and kafka_password"),
        ("sasl_ssl", {"password": "hunter2", "mechanism": "PLAIN"}, "refused kafka_username"),
        ("sasl_ssl", {"mechanism": "SCRAM-SHA-256"}, "does not offer this kafka_mechanism"),
        ("sasl_ssl", {"ca": tmp_path / "other.pem"}, "certificate is not trusted"),
        ("sasl_ssl", {"ca": None}, "certificate is not trusted"),
    ]:
        with pytest.raises(UsageError, match=words) as refusal:
            async with bus_for(listener, **changes):
                pass
        assert "hunter2" not in str(refusal.value)


async def test_a_missing_client_certificate_is_named(bus_for, monkeypatch, caplog):
    monkeypatch.setattr("forebay.bus.kafka.REQUEST_SECONDS", 2)
    # The broker's alert can be lost as it hangs up, and then the bus waits and says what may be.
    with pytest.raises((UsageError, OutageError)) as failure:
        async with bus_for("ssl", certificate=None) as bus:
            await bus.publish(Topic.FILES, Event(job_id="a"))
    assert "kafka_certificate" in f"{failure.value} {caplog.text}"


async def test_the_wrong_kind_of_listener_is_named_while_waiting(bus_for, caplog):
    async def is_named():
        return "another kafka_security than plaintext" in caplog.text

    async with bus_for("ssl", ca=None, certificate=None) as bus:
        await until(is_named)
        assert not bus.is_available


@pytest.mark.parametrize(
    ("options", "words"),
    [
        ({"kafka_password": "hunter2"}, "needs kafka_username"),
        ({"kafka_security": "plaintext", "kafka_password": "hunter2"}, "takes no login"),
        ({"kafka_security": "plaintext", "kafka_ca": "ca.pem"}, "takes no certificates"),
        ({"kafka_ca": "missing.pem"}, "kafka_ca cannot be read"),
        ({"kafka_key": "key.pem"}, "needs kafka_certificate"),
        ({"kafka_certificate": __file__}, "must be a PEM certificate"),
    ],
)
def test_settings_that_disagree_are_refused(tmp_path, options, words):
    settings = load_settings({"home": tmp_path, **options})
    with pytest.raises(UsageError, match=words):
        access_from(settings)
    assert "hunter2" not in repr(settings)
