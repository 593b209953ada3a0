"""`demo`: the example files, through a watched folder, with nothing to set up."""

from importlib.resources import files
from typing import Any

from forebay.errors import UsageError
from forebay.folders import Folder
from forebay.private_folders import make_private
from forebay.settings import Settings
from forebay.settings_file import INBOX
from forebay_api.server import listen
from forebay_cli.work.services import run_all


async def run_demo(settings: Settings, options: dict[str, Any]) -> None:
    inbox = settings.folder(INBOX)
    # A folder of their own, so that their time zone is not assumed for the user's files.
    examples = Folder(name="examples", path=inbox.path / "examples", settings={"timezone": "UTC"})
    # Variables that point at real servers must not lead made-up data there.
    db = options["db"] or str(settings.home / "forebay.db")
    own = {"db": db, "kafka": None, "blobs": settings.home / "blobs"}
    settings = settings.model_copy(update={"folders": [inbox, examples], **own})
    try:
        listener = listen(settings)
    except UsageError:
        if options["port"] is not None:
            raise
        listener = listen(settings.model_copy(update={"port": 0}))
    make_private(examples.path)
    for example in files("forebay_cli").joinpath("examples").iterdir():
        (examples.path / example.name).write_bytes(example.read_bytes())
    await run_all(settings, as_json=False, listener=listener)
