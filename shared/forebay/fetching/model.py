"""A `[[sources]]` table of forebay.toml."""

import os
import re
from collections.abc import Collection
from datetime import UTC, date, datetime, timedelta
from difflib import get_close_matches
from pathlib import Path
from typing import Annotated, Any
from urllib.parse import parse_qsl, urlsplit

from pydantic import BaseModel, BeforeValidator, Field, ValidationError

from forebay.durations import Duration
from forebay.errors import UsageError
from forebay.fetching.period import ALL_TIME, Period
from forebay.fetching.secrets import SECRET_NAME, Secrets
from forebay.file_settings import CHECKS, check_file_settings
from forebay.formats.setting import resolved_format

ADDRESS_SCHEMES = ("http", "https")
FOLDER_SCHEMES = ("ftp", "ftps", "sftp", "s3")
UNKNOWN_SCHEME = "url must start with http://, https://, ftp://, ftps://, sftp:// or s3://."

#: The keys that only some kinds of remote take.
_SCHEMES_OF = {
    **dict.fromkeys(("file", "companions", "headers", "header_variables"), ADDRESS_SCHEMES),
    **dict.fromkeys(("include", "exclude"), FOLDER_SCHEMES),
    **dict.fromkeys(("private_key", "known_hosts", "host_key"), ("sftp",)),
    **dict.fromkeys(("endpoint", "region", "anonymous", "instance_credentials"), ("s3",)),
}
_PERIOD_KEYS = ("period", "ahead", "start", "end")
_HEADER = re.compile(r"[\w-]+:[ -~]*", re.ASCII)


def _moment(given: object) -> datetime:
    text = given.isoformat() if isinstance(given, date) else str(given)
    try:
        moment = datetime.fromisoformat(text)
    except ValueError:
        raise ValueError("use ISO 8601, such as 2024-05-01 or 2024-05-01T12:00Z") from None
    return moment if moment.tzinfo else moment.replace(tzinfo=UTC)


Span = Annotated[Duration, Field(gt=timedelta())]
Moment = Annotated[datetime, BeforeValidator(_moment)]
Names = Annotated[list[str], BeforeValidator(lambda one: [one] if isinstance(one, str) else one)]


class Source(BaseModel):
    """It has a parser, or else a url of files, or else it is the plug-in source of its name.

    `settings` are those that it gives to each of its jobs, as a folder does.
    """

    # A pattern that counts letters takes 30 ms to compile, at every start.
    name: str = Field(pattern=r"^\w[\w .-]*$", max_length=100)
    parser: str | None = Field(default=None, min_length=1)
    url: str | None = Field(default=None, repr=False)
    connection: str | None = Field(default=None, repr=False)
    username: str | None = None
    password: str | None = Field(default=None, repr=False)
    password_variable: str | None = None
    #: Without it, the source is fetched only on request.
    every: Span | None = None
    expect_every: Span | None = None
    period: Span | None = None
    ahead: Span | None = None
    start: Moment | None = None
    end: Moment | None = None
    #: The longest silence of a server, and the longest download of one file.
    timeout: Span = timedelta(minutes=1)
    time_limit: Span = timedelta(hours=6)
    ca_file: Path | None = None
    file: str | None = Field(default=None, pattern=r"^[^/]+$", max_length=255)
    companions: Names = Field(default_factory=list)
    headers: dict[str, str] = Field(default_factory=dict, repr=False)
    header_variables: dict[str, str] = Field(default_factory=dict)
    include: Names = Field(default_factory=list)
    exclude: Names = Field(default_factory=list)
    private_key: Path | None = None
    known_hosts: Path | None = None
    host_key: str | None = None
    endpoint: str | None = Field(default=None, repr=False)
    region: str | None = None
    anonymous: bool = False
    instance_credentials: bool = False
    #: Set exactly where the source loads tables.
    registry: Path | None = None
    settings: dict[str, str] = Field(default_factory=dict)

    @property
    def is_plugin(self) -> bool:
        return not (self.parser or self.url or self.connection)

    @property
    def scheme(self) -> str:
        return (self.url or "").partition("://")[0].lower()

    @property
    def is_address(self) -> bool:
        return self.scheme in ADDRESS_SCHEMES

    @property
    def address(self) -> str:
        """The url without its login and query."""
        parts = urlsplit(self.url or "")
        return f"{parts.scheme}://{parts.netloc.rpartition('@')[2].lower()}{parts.path}"

    def parameters(self) -> list[tuple[str, str]]:
        return parse_qsl(urlsplit(self.url or "").query, keep_blank_values=True)

    def secret_parameters(self) -> list[tuple[str, str]]:
        return [pair for pair in self.parameters() if SECRET_NAME.search(pair[0])]

    def all_headers(self) -> dict[str, str]:
        headers = {name: value.strip() for name, value in self.headers.items()}
        for name, variable in self.header_variables.items():
            if variable not in os.environ:
                raise UsageError(f"The environment variable for the header {name} is not set.")
            headers[name] = os.environ[variable].strip()
        if not all(_HEADER.fullmatch(f"{name}:{value}") for name, value in headers.items()):
            raise UsageError("A header must be one line of ASCII, and its name one word.")
        return headers

    def secrets(self) -> Secrets:
        values = [value for value in self.all_headers().values() if len(value) > 3]
        # The last word is what follows `Bearer`.
        words = [*values, *(value.split()[-1] for value in values)]
        return Secrets.of(self.url or self.connection or "", self.username, self.secret(), words)

    def secret(self) -> str | None:
        """Looked up only when fetching, since no other service needs the variable."""
        if self.password_variable is None:
            return self.password
        if (password := os.environ.get(self.password_variable)) is None:
            raise UsageError("The environment variable named by password_variable is not set.")
        return password

    def wanted_period(self, now: datetime, last_success: datetime | None) -> Period:
        """`period` reaches back from the last success, so that an outage leaves no gap."""
        start, end = self.start or ALL_TIME.start, self.end or ALL_TIME.end
        if self.period and (last_success or not self.start):
            start = max(start, min(now, end, last_success or now) - self.period)
        if self.period or self.ahead:
            end = min(end, now + (self.ahead or timedelta()))
        return Period(start.replace(microsecond=0), end.replace(microsecond=0))


def sources_from(home: Path, tables: object, folder_names: Collection[str]) -> list[Source]:
    if not isinstance(tables, list) or not all(isinstance(table, dict) for table in tables):
        raise UsageError("forebay.toml: start each source with the line [[sources]].")
    sources: dict[str, Source] = {}
    for table in tables:
        try:
            source = _source(home, table)
            if source.name in sources or source.name in folder_names:
                raise UsageError("a folder or another source has that name.")
        except UsageError as problem:
            raise UsageError(f"forebay.toml, source {table.get('name', '')!r}: {problem}") from None
        sources[source.name] = source
    return list(sources.values())


def _source(home: Path, table: dict[str, Any]) -> Source:
    own_keys = Source.model_fields.keys() - {"settings"}
    others = {key: table[key] for key in table.keys() - own_keys}
    try:
        if "format" in others:
            others["format"] = resolved_format(str(others["format"]), home)
        settings = check_file_settings(others)
    except UsageError:
        for key in others.keys() - CHECKS.keys():
            if close := get_close_matches(key.lower(), [*own_keys, *CHECKS], n=1, cutoff=0.7):
                message = f"there is no setting {key!r}. Did you mean {close[0]!r}?"
                raise UsageError(message) from None
        raise
    try:
        source = Source.model_validate({**table, "settings": settings})
    except ValidationError as invalid:
        # Without the values, of which one is a password.
        problems = (f"{error['loc'][0]}: {error['msg']}" for error in invalid.errors())
        raise UsageError(f"{'; '.join(problems).replace('Value error, ', '')}.") from None
    if problem := _contradiction(source):
        raise UsageError(problem)
    for key in ("ca_file", "private_key", "known_hosts", "registry"):
        if path := getattr(source, key):
            setattr(source, key, home / path.expanduser())
    if source.connection and not re.search(r"://|\b(host|dbname|password)\s*=", source.connection):
        source.connection = str(home / Path(source.connection).expanduser())
    elif source.connection and not source.connection.startswith(("postgresql://", "postgres://")):
        raise UsageError("connection must be a postgresql:// URL or the path of a database file.")
    return source


def _contradiction(source: Source) -> str | None:
    if not source.parser and (problem := _unfit_for_files(source)):
        return problem
    if source.parser and bool(source.url) == bool(source.connection):
        return "give url for a server parser, or connection for a database parser."
    if source.password is not None and source.password_variable is not None:
        return "give password or password_variable, not both."
    if source.start and source.end and source.start > source.end:
        return "start is after end."
    is_bounded = source.period or source.ahead or source.start or source.end
    if source.connection and is_bounded and "timezone" not in source.settings:
        # A short period in the wrong zone would never hold the newest rows.
        return "give timezone, so that the period is asked for by the database's own clock."
    if "format" in source.settings and (source.parser or source.is_plugin):
        return "its parser reads it, so it takes no format."
    for_files = {*_SCHEMES_OF, "ca_file", "timeout", "time_limit", "registry"}
    if source.parser and (unused := source.model_fields_set & for_files):
        return f"{min(unused)} is for a source without a parser."
    return None


def _unfit_for_files(source: Source) -> str | None:
    if unused := source.model_fields_set & {"connection", *_PERIOD_KEYS}:
        return f"{min(unused)} needs a parser."
    if source.url is None:
        return None
    if source.scheme not in ADDRESS_SCHEMES + FOLDER_SCHEMES:
        return UNKNOWN_SCHEME
    try:
        parts = urlsplit(source.url)
        is_valid = parts.hostname and parts.port != 0
    except ValueError:
        is_valid = False
    if not is_valid:
        return "url is not a valid address. If it holds a password, give that as password."
    for key in sorted(source.model_fields_set & _SCHEMES_OF.keys()):
        if source.scheme not in _SCHEMES_OF[key]:
            return f"{key} is only for a url of {', '.join(_SCHEMES_OF[key])}."
    return None
