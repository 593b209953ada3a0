"""Settings of the whole installation: options over FOREBAY_* variables over forebay.toml."""

import os
import re
from collections.abc import Mapping
from pathlib import Path
from typing import Annotated, Any, Literal

from pydantic import (
    AfterValidator,
    BaseModel,
    ConfigDict,
    Field,
    HttpUrl,
    InstanceOf,
    PositiveFloat,
    PositiveInt,
)

from forebay import file_settings
from forebay.catalogue.declared import Text
from forebay.catalogue.loading import TABLES, catalogue_from, completed
from forebay.catalogue.model import CHOICES, Catalogue
from forebay.durations import Duration
from forebay.errors import NotFoundError, UsageError
from forebay.fetching.model import Source, sources_from
from forebay.file_settings import did_you_mean
from forebay.folders import DEFAULT_INI, REGISTRY, Folder, folder_for, folders_from, registry_of
from forebay.settings_file import (
    SETTINGS_FILE,
    read_settings_file,
    read_variable,
    refuse_unknown,
    validated,
)
from forebay.tokens import Tokens


def _tile_template(url: str) -> str:
    # The host goes into a header, so it can only be a plain one.
    is_plain = re.fullmatch(r"https?://[A-Za-z0-9.-]+(:[0-9]+)?/\S+", url)
    if not is_plain or not all(part in url for part in ("{z}", "{x}", "{y}")):
        raise ValueError("write an address such as https://tiles.example.org/{z}/{x}/{y}.png")
    return url


def _directory_or_bucket(place: Path | str) -> Path | str:
    is_bucket = re.fullmatch(r"s3://[a-z0-9][a-z0-9.-]+(/[\w./=-]*)?", str(place))
    if isinstance(place, str) and not is_bucket:
        raise ValueError("write a directory, or an address such as s3://bucket/prefix")
    return place


class Settings(BaseModel):
    model_config = ConfigDict(extra="forbid")

    home: Path
    #: Has the local copies of blobs that are in a bucket.
    scratch: Path = Field(default_factory=lambda known: known["home"] / "scratch")
    #: A directory, or the text s3://bucket/prefix.
    blobs: Annotated[Path | str, AfterValidator(_directory_or_bucket)] = Field(
        default_factory=lambda known: known["home"] / "blobs"
    )
    db: str = Field(repr=False)
    connection: str | None = None
    kafka: str | None = None
    #: By default the safest that the other settings allow.
    kafka_security: Literal["plaintext", "ssl", "sasl_plaintext", "sasl_ssl"] | None = None
    kafka_mechanism: Literal["PLAIN", "SCRAM-SHA-256", "SCRAM-SHA-512"] = "SCRAM-SHA-512"
    kafka_username: str | None = None
    kafka_password: str | None = Field(default=None, repr=False)
    kafka_ca: Path | None = None
    kafka_certificate: Path | None = None
    kafka_key: Path | None = None
    topic_prefix: Annotated[str, Field(pattern=r"^[\w.-]*$")] = ""
    host: str = "127.0.0.1"
    port: Annotated[int, Field(ge=0, le=65535)] = 8000
    token: str | None = Field(default=None, repr=False, min_length=16)
    tokens: Tokens = Field(default_factory=list)
    #: Where a service other than the API answers probes.
    probe_host: str = "127.0.0.1"
    probe_port: Annotated[int, Field(ge=0, le=65535)] = 0
    log_format: Literal["text", "json"] = "text"
    log_level: Literal["debug", "info", "warning", "error"] | None = None
    webhook: HttpUrl | None = Field(default=None, repr=False)
    #: The highest privacy of a file that the webhook is told more of than its job's id.
    webhook_privacy: str = "Public"
    # At least two, so that one large file does not hold up the small ones.
    workers: PositiveInt = max(2, min(os.cpu_count() or 1, 8))
    settle_seconds: PositiveFloat = 0.25
    patience_seconds: PositiveFloat = 10
    scan_seconds: PositiveFloat = 2
    lease_seconds: PositiveFloat = 20
    stall_seconds: PositiveFloat = 300
    max_file_bytes: PositiveInt = 32 << 30
    #: The memory at which a worker process is ended.
    max_worker_bytes: PositiveInt = 4 << 30
    #: So much may wait for a worker before no more is taken in.
    max_backlog_files: PositiveInt = 10_000
    max_backlog_bytes: PositiveInt = 8 << 30
    #: The sweep prunes jobs that ended longer ago than this.
    prune_after: Duration | None = None
    #: A folder of plug-ins besides the home's own.
    plugins: Path | None = None
    #: A folder of Delft-FEWS's XML, and values for the `$NAMES$` in it.
    fews: Path | None = None
    fews_properties: dict[str, Text] = Field(default_factory=dict, repr=False)
    #: Where browsers get the map's tiles, such as https://tiles.example.org/{z}/{x}/{y}.png.
    tiles: Annotated[str, AfterValidator(_tile_template)] | None = None
    tiles_credit: str | None = None
    folders: list[Folder]
    sources: list[Source] = Field(default_factory=list)
    catalogue: InstanceOf[Catalogue] = Field(default_factory=Catalogue.model_construct)

    @property
    def reports(self) -> Path:
        return self.home / "reports"

    @property
    def formats(self) -> Path:
        return self.home / "formats"

    @property
    def registry(self) -> Path:
        """The directory that has a domain's registry, unless another is named."""
        return self.home / REGISTRY

    @property
    def plugin_folders(self) -> list[Path]:
        return [self.home / "plugins", *([self.plugins] if self.plugins else [])]

    @property
    def job_folders(self) -> list[Folder]:
        """All that a job can have as its folder."""
        return [*self.folders, *map(folder_for, self.sources)]

    def folder(self, name: str) -> Folder:
        for folder in self.folders:
            if folder.name == name:
                return folder
        names = [folder.name for folder in self.folders]
        raise NotFoundError(f"There is no folder {name!r}. {did_you_mean(name, names)}")

    def folder_of(self, path: Path) -> Folder | None:
        """The innermost watched folder that holds `path`."""
        holders = [folder for folder in self.folders if path.is_relative_to(folder.path)]
        return max(holders, key=lambda folder: len(folder.path.parts), default=None)


def load_settings(options: Mapping[str, Any]) -> Settings:
    """`options` are the command's; one that is None was not given."""
    given: dict[str, Any] = {
        key: value
        for key in Settings.model_fields.keys()
        - {"folders", "sources", "catalogue", "tokens", "fews_properties"}
        if (value := read_variable(f"FOREBAY_{key.upper()}"))
    }
    given |= {key: value for key, value in options.items() if value is not None}
    home = Path(given.pop("home", "forebay-data")).expanduser().resolve()
    written = read_settings_file(home / SETTINGS_FILE)
    known = [*Settings.model_fields.keys() - {"home", "catalogue"}, *TABLES]
    refuse_unknown(written, known, SETTINGS_FILE)
    tables = {key: written.pop(key) for key in TABLES if key in written}
    folders, sources = written.pop("folders", []), written.pop("sources", [])
    if "connection" in given and "db" not in written:
        given.setdefault("db", DEFAULT_INI)
    target = str(written.get("db", "forebay.db"))
    written["db"] = target if "://" in target else str(home / Path(target).expanduser())
    for key in ("scratch", "kafka_ca", "kafka_certificate", "kafka_key", "plugins", "fews"):
        if key in written:
            written[key] = home / Path(str(written[key])).expanduser()
        if key in given:
            given[key] = Path(given[key]).expanduser().resolve()
    for values, start in ((written, home), (given, Path.cwd())):
        if "blobs" in values and "://" not in (place := str(values["blobs"])):
            values["blobs"] = (start / Path(place).expanduser()).resolve()
    settings = validated(Settings, {**written, **given, "home": home, "folders": []}, "Settings")
    file_settings.plugin_folders[:] = settings.plugin_folders
    settings.catalogue, imported = _catalogue(tables, settings)
    for key, table in CHOICES.items():
        file_settings.catalogue_choices[key] = list(getattr(settings.catalogue, table))
    settings.folders = folders_from(home, folders)
    # A folder of forebay.toml takes the place of an import folder with its name or path.
    taken = {each for folder in settings.folders for each in (folder.name, folder.path)}
    settings.folders += [one for one in imported if not {one.name, one.path} & taken]
    settings.sources = sources_from(home, sources, [folder.name for folder in settings.folders])
    for source in settings.sources:
        if source.url and not source.parser:
            try:
                source.registry = registry_of(home, source.registry, source.settings)
            except UsageError as problem:
                raise UsageError(f"{SETTINGS_FILE}, source {source.name!r}: {problem}") from None
    return settings


def _catalogue(tables: dict[str, Any], settings: Settings) -> tuple[Catalogue, list[Folder]]:
    own = catalogue_from(tables, SETTINGS_FILE)
    if settings.fews is None:
        return completed(own, None, SETTINGS_FILE), []
    from forebay.catalogue.fews.configuration import read_configuration

    fews, folders = read_configuration(settings.fews, settings.fews_properties, own)
    return completed(own, fews, SETTINGS_FILE), [Folder(**table) for table in folders]
