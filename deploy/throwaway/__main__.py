"""Starts servers that outlive the command, and stops them again."""

import argparse
import json
import sys
from contextlib import ExitStack
from pathlib import Path

from deploy.throwaway.kafka import REPOSITORY, Kafka
from deploy.throwaway.postgres import Postgres
from deploy.throwaway.server import Server, UnavailableError

ENVIRONMENT = REPOSITORY / ".services.env"
DIRECTORIES = REPOSITORY / ".cache" / "services.json"


def start(with_kafka: bool) -> None:
    """Servers left by an earlier start are kept, with their data."""
    directories = _directories()
    with ExitStack() as on_failure:

        def running(kind: type[Server]) -> Path:
            if directory := directories.get(kind.__name__):
                kind(Path(directory)).start()
            else:
                directories[kind.__name__] = str(on_failure.enter_context(kind.create()).directory)
            return Path(directories[kind.__name__])

        variables = f"FOREBAY_DB={Postgres(running(Postgres)).url}\n"
        if with_kafka:
            variables += f"FOREBAY_KAFKA={Kafka(running(Kafka)).hosts}\n"
        DIRECTORIES.parent.mkdir(exist_ok=True)
        DIRECTORIES.write_text(json.dumps(directories))
        on_failure.pop_all()
    ENVIRONMENT.touch(mode=0o600)
    ENVIRONMENT.write_text(variables)
    print(f"{variables}To use them: set -a; . ./{ENVIRONMENT.name}; set +a")


def stop() -> None:
    directories = _directories()
    for kind in (Kafka, Postgres):
        if directory := directories.get(kind.__name__):
            kind(Path(directory)).remove()
            print(f"Stopped {kind.__name__} and deleted its data.")
    DIRECTORIES.unlink(missing_ok=True)
    ENVIRONMENT.unlink(missing_ok=True)


def _directories() -> dict[str, str]:
    recorded: dict[str, str] = json.loads(DIRECTORIES.read_text()) if DIRECTORIES.exists() else {}
    # A reboot may have emptied the temporary directory.
    return {name: directory for name, directory in recorded.items() if Path(directory).exists()}


def main() -> None:
    parser = argparse.ArgumentParser(prog="python -m deploy.throwaway", description=__doc__)
    parser.add_argument("action", choices=["start", "stop"])
    parser.add_argument("--without-kafka", action="store_true", help="start only PostgreSQL")
    options = parser.parse_args()
    try:
        if options.action == "start":
            start(with_kafka=not options.without_kafka)
        else:
            stop()
    except UnavailableError as error:
        sys.exit(str(error))


if __name__ == "__main__":
    main()
