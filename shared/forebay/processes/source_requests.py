"""What passes from a Source plug-in's fetch to its parse."""

from pydantic import BaseModel

from forebay.graphs.release import GraphInput

#: Names the plug-in that parses a job. It is no setting that users can give.
SOURCE_SETTING = "graph_source"
TRIAL_SUFFIX = "-trial"


class Listing(BaseModel):
    """The file of a source's job. The files that it lists are its companions."""

    graph: str
    limit: int | None
    #: The `data_release_version` that the source had after its fetch.
    version: str | None
    files: list[GraphInput]
    sha256: dict[str, str]
