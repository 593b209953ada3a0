"""What a caller may see and do."""

from dataclasses import dataclass

#: Of a file for which neither a setting nor an importer names one.
DEFAULT_PRIVACY = "Private"
#: Who a caller is whose token has no name.
API = "api"


@dataclass(frozen=True)
class Clearance:
    """The default is that of the commands, whose user can open the database anyway."""

    #: The highest privacy level that is shown. None shows all.
    level: int | None = None
    may_write: bool = True
    #: For the record of changes.
    who: str = API

    def admits(self, privacy: str) -> str:
        """An SQL condition on the SQL expression `privacy`. An unknown privacy is hidden."""
        if self.level is None:
            return "TRUE"
        return f"{privacy} IN (SELECT name FROM privacies WHERE level <= {self.level:d})"

    def admits_job(self, job: str) -> str:
        """An SQL condition on the row of `jobs` with this alias: its name, report and source."""
        return self.admits(f"{job}.privacy")


UNLIMITED = Clearance()
