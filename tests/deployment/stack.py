"""Runs the compose file's services as processes, from a wheel, without a container engine."""

import os
import secrets
import shutil
import socket
import subprocess
import sys
import sysconfig
import venv
from pathlib import Path

from tests.deployment.rendering import REPOSITORY, compose, image_variables, instructions, output_of


def install_wheel(root):
    """Build from what the Dockerfile copies. Returns the new environment's programs."""
    source, environment = root / "source", root / "environment"
    source.mkdir()
    for *names, target in instructions("COPY"):
        for name in [] if names[0].startswith("--from") else names:
            copy = shutil.copytree if (REPOSITORY / name).is_dir() else shutil.copy
            copy(REPOSITORY / name, source / target)
    output_of(sys.executable, "-m", "hatchling", "build", "-t", "wheel", "-d", root, cwd=source)
    shutil.rmtree(source)
    venv.create(environment, symlinks=True)
    pip = [sys.executable, "-m", "pip", "--python", environment / "bin" / "python"]
    output_of(*pip, "install", "--no-deps", "--no-index", *root.glob("*.whl"))
    # A folder named in a .pth file lends its packages, but not the links to the checkout in it.
    [packages] = environment.glob("lib/*/site-packages")
    (packages / "dependencies.pth").write_text(sysconfig.get_path("purelib"))
    return environment / "bin"


class Stack:
    """Translates only paths and addresses. `servers` maps the file's addresses to real ones."""

    def __init__(self, root, programs, servers):
        self.root, self.programs, self.servers = root, programs, servers
        self.home = root / "home"
        ids = {"HOST_UID": str(os.getuid()), "HOST_GID": str(os.getgid())}
        self.services = compose(HOST_FOLDER=str(self.home), **ids)
        # The broker is shared with other tests.
        self.topic_prefix = f"{secrets.token_hex(4)}."
        self.containers = []

    def start(self, name):
        self.containers.append(Container(self, name))
        return self.containers[-1]

    def mounts(self, name):
        """A service has only the volumes that the file gives it, so a missing one is noticed."""
        folders = {}
        for volume in self.services[name]["volumes"]:
            folder = self.root / volume.get("source", secrets.token_hex(4))
            folder.mkdir(exist_ok=True)
            folders[volume["target"]] = str(folder)
        return folders

    def __enter__(self):
        return self

    def __exit__(self, *_):
        for container in self.containers:
            container.process.kill()
            container.process.wait()
            print(f"--- {container.name}\n{container.log.read_text()}")


class Container:
    def __init__(self, stack, name):
        self.name, self._service = name, stack.services[name]
        self.log = stack.root / f"{name}-{len(stack.containers)}.log"
        with socket.create_server(("127.0.0.1", 0)) as free:
            self.port = free.getsockname()[1]
        self._root, self._mounts = stack.root, stack.mounts(name)
        self._addresses = {"8000": str(self.port), "0.0.0.0": "127.0.0.1", **stack.servers}
        variables = image_variables() | self._service.get("environment", {})
        self._variables = {key: self._translated(value) for key, value in variables.items()} | {
            "PATH": f"{stack.programs}:{os.defpath}",
            "FOREBAY_TOPIC_PREFIX": stack.topic_prefix,
        }
        with self.log.open("w") as log:
            self.process = self._popen(self._service["command"], stdout=log, stderr=log)

    def execute(self, *command):
        """The exit code and the output, as from `docker compose exec`."""
        process = self._popen(command, stdout=subprocess.PIPE, stderr=subprocess.STDOUT, text=True)
        output = process.communicate()[0]
        return process.returncode, output

    def is_healthy(self):
        assert self.process.poll() is None, self.log.read_text()
        kind, *command = self._service["healthcheck"]["test"]
        assert kind == "CMD"
        return self.execute(*command)[0] == 0

    def _popen(self, command, **options):
        command = list(map(self._translated, command))
        return subprocess.Popen(command, env=self._variables, cwd=self._root, **options)

    def _translated(self, text):
        before, slash, rest = text.partition("/")
        if slash and (not before or before.endswith("=")):
            path = Path(slash, rest)
            target = next(filter(path.is_relative_to, self._mounts), None)
            folder = self._mounts[target] if target else self._root / "not-mounted"
            return f"{before}{folder / path.relative_to(target or '/')}"
        for name, address in self._addresses.items():
            if name in text:
                return text.replace(name, address)
        return text
