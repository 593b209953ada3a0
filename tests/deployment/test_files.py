"""What can be told of the image, the compose file and the manifests without running them."""

import re
import tomllib

import pytest
import trustme

from forebay.settings import Settings, load_settings
from tests.deployment.rendering import (
    DOCKERFILE,
    REPOSITORY,
    compose,
    image_variables,
    instructions,
    kubernetes,
)

SERVICES = ["api", "parser", "validator", "watcher", "writer"]
PROJECT = tomllib.loads((REPOSITORY / "pyproject.toml").read_text())["project"]
PINNED = r"[\w/]+:\d[\w.-]+@sha256:[0-9a-f]{64}"


def pods():
    return {
        each["metadata"]["name"].removeprefix("forebay-"): each["spec"]["template"]["spec"]
        for each in kubernetes("Deployment")
    }


def test_every_variable_is_a_setting():
    named = ["deploy/Dockerfile", "deploy/kubernetes/*", "docker-compose.yml", "docs/deployment.md"]
    texts = [path.read_text() for pattern in named for path in REPOSITORY.glob(pattern)]
    keys = {key.lower() for text in texts for key in re.findall(r"FOREBAY_(\w+)", text)}
    assert {"db_file", "kafka_security", "probe_port"} <= keys
    assert not {key.removesuffix("_file") for key in keys} - Settings.model_fields.keys()


def test_the_image_is_pinned_is_not_root_and_has_every_extra():
    assert re.fullmatch(PINNED, instructions("FROM")[0][0])
    assert instructions("USER") == [["1000:1000"]]
    assert ".whl)[all]" in DOCKERFILE
    extras = PROJECT["optional-dependencies"]
    assert extras["all"] == [f"forebay[{','.join(sorted(extras.keys() - {'all', 'dev'}))}]"]


def test_the_build_is_given_just_what_it_copies():
    copied = {name for *names, _ in instructions("COPY") if "--" not in names[0] for name in names}
    ignored = (REPOSITORY / ".dockerignore").read_text().splitlines()
    assert "*" in ignored
    assert {line[1:] for line in ignored if line.startswith("!")} == copied


def test_compose_publishes_only_the_api_and_on_loopback():
    published = {name: each["ports"] for name, each in compose().items() if "ports" in each}
    [port] = published.pop("api")
    assert (port["host_ip"], str(port["target"])) == (
        "127.0.0.1",
        image_variables()["FOREBAY_PORT"],
    )
    assert not published


def test_compose_has_no_secret_in_it_and_gives_the_token_to_the_api_alone():
    for name, service in compose().items():
        for variable in service.get("environment", {}):
            assert not re.search(r"(PASSWORD|TOKEN|FOREBAY_DB)$", variable)
        volumes = {volume.get("source") for volume in service["volumes"]}
        assert ("api-secrets" in volumes) == (name in ("api", "setup"))


def test_the_console_can_save_formats_where_parsers_only_read():
    home = image_variables()["FOREBAY_HOME"]
    api, parser = (
        next(volume for volume in compose()[name]["volumes"] if volume["target"] == home)
        for name in ("api", "parser")
    )
    assert parser == api | {"read_only": True} and "read_only" not in api


def test_compose_pins_limits_checks_and_restarts_all_that_lasts():
    lasting = {name: service for name, service in compose().items() if name != "setup"}
    assert sorted(lasting) == sorted([*SERVICES, "kafka", "postgres"])
    for name, service in lasting.items():
        assert {"healthcheck", "mem_limit", "restart", "stop_grace_period"} <= service.keys()
        assert "container_name" not in service, "it could not be scaled"
        image = f"forebay:{PROJECT['version']}" if name in SERVICES else PINNED
        assert re.fullmatch(image, service["image"])


def test_each_pod_is_probed_limited_and_unprivileged():
    assert sorted(pods()) == SERVICES
    for name, pod in pods().items():
        [container] = pod["containers"]
        assert container["args"] == ["forebay", "service", name]
        assert container["image"].endswith(f":{PROJECT['version']}")
        assert container["livenessProbe"]["httpGet"] == {"path": "/livez", "port": "http"}
        assert container["readinessProbe"]["httpGet"] == {"path": "/readyz", "port": "http"}
        port = image_variables()["FOREBAY_PORT" if name == "api" else "FOREBAY_PROBE_PORT"]
        assert container["ports"] == [{"name": "http", "containerPort": int(port)}]
        assert all("memory" in container["resources"][kind] for kind in ("requests", "limits"))
        assert pod["securityContext"]["runAsNonRoot"] and not pod["enableServiceLinks"]
        assert container["securityContext"]["readOnlyRootFilesystem"]
    assert not kubernetes("Secret")


@pytest.mark.parametrize("name", ["api", "parser"])
def test_a_pods_variables_and_secrets_make_valid_settings(name, tmp_path, monkeypatch):
    pod, [config] = pods()[name], kubernetes("ConfigMap")
    [container] = pod["containers"]
    secret = {
        "database-url": "postgresql://forebay:word@127.0.0.1/forebay",
        "kafka-username": "parsers",
        "kafka-password": "other word",
        "token": "t" * 32,
    } | dict.fromkeys(["database-ca.pem", "kafka-ca.pem"], trustme.CA().cert_pem.bytes().decode())
    volumes = {volume["name"]: volume for volume in pod["volumes"]}
    for mount in container["volumeMounts"]:
        folder = tmp_path / mount["mountPath"][1:]
        folder.mkdir(parents=True)
        for item in volumes[mount["name"]].get("secret", {}).get("items", []):
            (folder / item["path"]).write_text(secret[item["key"]])
    own = {each["name"]: each["value"] for each in container.get("env", [])}
    for variable, value in (image_variables() | config["data"] | own).items():
        if variable != "PATH":
            monkeypatch.setenv(variable, f"{tmp_path}{value}" if value[0] == "/" else value)

    settings = load_settings({})

    assert (settings.db, settings.kafka_username) == (secret["database-url"], "parsers")
    assert settings.token == (secret["token"] if name == "api" else None)
    assert (settings.kafka_security, config["data"]["PGSSLMODE"]) == ("sasl_ssl", "verify-full")
    assert (tmp_path / config["data"]["PGSSLROOTCERT"][1:]).exists()


def test_keda_owns_the_parsers_and_reaches_kafka_as_they_do():
    [scaled], [config] = kubernetes("ScaledObject"), kubernetes("ConfigMap")
    deployments = {each["metadata"]["name"]: each["spec"] for each in kubernetes("Deployment")}
    assert scaled["spec"]["scaleTargetRef"]["name"] == "forebay-parser"
    assert "replicas" not in deployments["forebay-parser"]
    [trigger], [authentication] = scaled["spec"]["triggers"], kubernetes("TriggerAuthentication")
    assert trigger["authenticationRef"]["name"] == authentication["metadata"]["name"]
    assert trigger["metadata"]["bootstrapServersFromEnv"] in config["data"]
    mechanism = config["data"]["FOREBAY_KAFKA_MECHANISM"]
    assert trigger["metadata"]["sasl"] == mechanism.lower().replace("-sha-", "_sha")
