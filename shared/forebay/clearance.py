"""What a caller may see and do."""

from dataclasses import dataclass

#: Of a file for which neither a setting nor an importer names one.
DEFAULT_PRIVACY = "Private"
#: Who a caller is whose token has no name.
API = "api"
#: Goes before the name of any other token.
TOKEN = "token "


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
        names = f"SELECT lower(name) FROM privacies WHERE level <= {self.level:d}"
        return f"lower({privacy}) IN ({names})"

    def admits_all_of(self, job: str) -> str:
        """An SQL condition on the row of `jobs` with this alias: none of its rows is hidden."""
        own = self.admits(f"COALESCE({job}.privacy, {job}.expected_privacy)")
        return f"({own} AND ({job}.row_privacy IS NULL OR {self.admits(f'{job}.row_privacy')}))"

    def admits_job(self, job: str) -> str:
        """Likewise for its name, report and source, which give away its rows and members.

        A named token sees what it uploaded itself, though not the rows that were stored.
        """
        if self.level is None:
            return "TRUE"
        members = f"SELECT 1 FROM jobs inside WHERE inside.parent_id = {job}.id"
        hidden = f"EXISTS ({members} AND NOT {self.admits_all_of('inside')})"
        admitted = f"{self.admits_all_of(job)} AND ({job}.archive IS NULL OR NOT {hidden})"
        who = self.who.replace("'", "''")
        return f"({admitted})" if who == API else f"({admitted} OR {job}.received_by = '{who}')"


UNLIMITED = Clearance()
