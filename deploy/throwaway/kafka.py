"""A one-node Apache Kafka cluster in KRaft mode, run from its makers' jars."""

import base64
import fcntl
import hashlib
import os
import re
import secrets
import shutil
import signal
import subprocess
import time
import uuid
from pathlib import Path

from deploy.throwaway.certificates import issue_certificates
from deploy.throwaway.server import HOST, Server, UnavailableError

REPOSITORY = Path(__file__).resolve().parents[2]
POM = REPOSITORY / "deploy" / "kafka" / "pom.xml"
JARS = REPOSITORY / ".cache" / "kafka"
COPY_JARS = "org.apache.maven.plugins:maven-dependency-plugin:3.6.1:copy-dependencies"
OLDEST_JAVA = 17
PATIENCE_SECONDS = 90
USER = "forebay"

# The quick compiler alone starts sooner, and a broker that carries small events needs no more.
JAVA = ("java", "-Xmx512m", "-XX:+UseSerialGC", "-XX:TieredStopAtLevel=1", "-cp", f"{JARS}/*")

PROPERTIES = """\
process.roles=broker,controller
node.id=1
listeners={listeners},CONTROLLER://{host}:{controller_port}
advertised.listeners={listeners}
listener.security.protocol.map=PLAINTEXT:PLAINTEXT,CONTROLLER:PLAINTEXT,SASL_SSL:SASL_SSL,SSL:SSL
num.network.threads=1
ssl.keystore.type=PEM
ssl.keystore.location={directory}/server.pem
ssl.truststore.type=PEM
ssl.truststore.location={directory}/ca.pem
listener.name.ssl.ssl.client.auth=required
sasl.enabled.mechanisms=PLAIN,SCRAM-SHA-512
listener.name.sasl_ssl.plain.sasl.jaas.config=\
  org.apache.kafka.common.security.plain.PlainLoginModule required user_{user}="{password}";
listener.name.sasl_ssl.scram-sha-512.sasl.jaas.config=\
  org.apache.kafka.common.security.scram.ScramLoginModule required;
controller.listener.names=CONTROLLER
controller.quorum.voters=1@{host}:{controller_port}
log.dirs={directory}/data
auto.create.topics.enable=false
group.initial.rebalance.delay.ms=0
offsets.topic.num.partitions=1
offsets.topic.replication.factor=1
transaction.state.log.replication.factor=1
transaction.state.log.min.isr=1
log.cleaner.dedupe.buffer.size=8388608
log.index.size.max.bytes=65536
"""


def _require_java() -> None:
    if shutil.which("java"):
        banner = subprocess.run(["java", "-version"], capture_output=True, text=True).stderr
        version = re.search(r'version "(\d+)', banner)
        if version and int(version[1]) >= OLDEST_JAVA:
            return
    raise UnavailableError(
        f"Kafka needs Java {OLDEST_JAVA} or later (on Debian: default-jdk-headless)"
    )


def _fetch_jars() -> None:
    # Written last, so that neither a broken download nor an older version's jars count as done.
    receipt = JARS / f"complete-{hashlib.sha256(POM.read_bytes()).hexdigest()[:16]}"
    JARS.parent.mkdir(exist_ok=True)
    with JARS.with_suffix(".lock").open("a") as lock:
        fcntl.flock(lock, fcntl.LOCK_EX)
        if receipt.exists():
            return
        if not shutil.which("mvn"):
            raise UnavailableError("Kafka's jars are fetched with Maven (on Debian: maven)")
        shutil.rmtree(JARS, ignore_errors=True)
        command = ["mvn", "-q", "-B", "-f", str(POM), COPY_JARS, f"-DoutputDirectory={JARS}"]
        done = subprocess.run(command, capture_output=True, text=True)
        if done.returncode:
            raise UnavailableError(f"Maven could not fetch Kafka: {done.stdout[:500]}{done.stderr}")
        receipt.touch()


class Kafka(Server):
    def __init__(self, directory: Path) -> None:
        super().__init__(directory)
        self._properties = directory / "server.properties"
        self._pid_file = directory / "pid"
        self._child: subprocess.Popen[bytes] | None = None

    @property
    def hosts(self) -> str:
        return f"{HOST}:{self.port}"

    def hosts_for(self, security: str) -> str:
        """`sasl_ssl` takes `USER` and `password`. `ssl` takes client.pem, of `directory`."""
        return self._properties.read_text().split(f",{security.upper()}://")[1].split(",")[0]

    @property
    def password(self) -> str:
        return (self.directory / "password").read_text()

    @property
    def pid(self) -> int | None:
        """The broker's process, if it is running."""
        if not self._pid_file.exists():
            return None
        pid = self._pid_file.read_text()
        # The number may since have gone to another process, which must never be signalled.
        listing = subprocess.run(["ps", "-ww", "-o", "args=", "-p", pid], capture_output=True)
        return int(pid) if bytes(self._properties) in listing.stdout else None

    def start(self) -> None:
        if self.pid:
            return
        with self.log.open("w") as log:
            self._child = subprocess.Popen(
                [*JAVA, "kafka.Kafka", self._properties],
                cwd=self.directory,
                stdin=subprocess.DEVNULL,
                stdout=log,
                stderr=log,
                start_new_session=True,
            )
        self._pid_file.write_text(str(self._child.pid))
        deadline = time.monotonic() + PATIENCE_SECONDS
        # The port opens well before the broker serves.
        while b"Kafka Server started" not in self.log.read_bytes():
            if self._child.poll() is not None or time.monotonic() > deadline:
                raise self._failure("Kafka did not start.")
            time.sleep(0.05)

    def stop(self) -> None:
        self._end(signal.SIGTERM)

    def remove(self) -> None:
        # An orderly stop takes seconds, to save data that is about to be deleted.
        self._end(signal.SIGKILL)
        super().remove()

    def _set_up(self) -> None:
        _require_java()
        _fetch_jars()
        issue_certificates(self.directory)
        (self.directory / "password").write_text(secrets.token_hex(12))
        *ports, controller_port = self._choose_ports(4)
        kinds = zip(("PLAINTEXT", "SASL_SSL", "SSL"), ports, strict=True)
        self._properties.write_text(
            PROPERTIES.format(
                host=HOST,
                listeners=",".join(f"{kind}://{HOST}:{port}" for kind, port in kinds),
                controller_port=controller_port,
                directory=self.directory,
                user=USER,
                password=self.password,
            )
        )
        cluster = base64.urlsafe_b64encode(uuid.uuid4().bytes).decode().rstrip("=")
        options = (f"--cluster-id={cluster}", f"--config={self._properties}")
        login = f"--add-scram=SCRAM-SHA-512=[name={USER},password={self.password}]"
        self._run(*JAVA, "kafka.tools.StorageTool", "format", *options, login)

    def _end(self, how: signal.Signals) -> None:
        if pid := self.pid:
            os.kill(pid, how)
        deadline = time.monotonic() + PATIENCE_SECONDS
        while self.pid:
            if time.monotonic() > deadline:
                raise self._failure("Kafka did not stop.")
            time.sleep(0.05)
        if self._child:
            self._child.wait()
