"""The deployment files, as the tools that use them read them."""

import json
import os
import re
import shutil
import subprocess
from functools import cache
from pathlib import Path

import pytest
from ruamel.yaml import YAML

REPOSITORY = Path(__file__).resolve().parents[2]
# Each instruction on one line.
DOCKERFILE = (REPOSITORY / "deploy" / "Dockerfile").read_text().replace("\\\n", "")


def output_of(*command, **options):
    done = subprocess.run(command, capture_output=True, text=True, **options)
    assert done.returncode == 0, done.stdout + done.stderr
    return done.stdout


def tool(*commands):
    """The first of these that is installed."""
    for command in map(str.split, commands):
        if not shutil.which(command[0]):
            continue
        if subprocess.run([*command, "version"], capture_output=True).returncode == 0:
            return command
    missing = f"{commands[0]} is not on the PATH"
    if os.environ.get("CI") == "true":
        pytest.fail(f"CI must not skip these tests: {missing}", pytrace=False)
    pytest.skip(missing)


@cache
def compose(**variables):
    """The services, with no part played by the developer's own .env or variables."""
    command = [*tool("docker compose", "docker-compose"), "--env-file", os.devnull]
    env = {name: os.environ[name] for name in ("PATH", "HOME") if name in os.environ} | variables
    rendered = output_of(*command, "config", "--format=json", cwd=REPOSITORY, env=env)
    return json.loads(rendered)["services"]


@cache
def _manifests():
    rendered = output_of(*tool("kustomize"), "build", REPOSITORY / "deploy" / "kubernetes")
    return list(YAML(typ="safe").load_all(rendered))


def kubernetes(kind):
    return [manifest for manifest in _manifests() if manifest["kind"] == kind]


def instructions(name):
    return [rest.split() for rest in re.findall(rf"^{name} (.*)", DOCKERFILE, re.MULTILINE)]


def image_variables():
    return dict(pair.split("=") for pairs in instructions("ENV") for pair in pairs)
