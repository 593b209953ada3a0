"""Which line an importer is at, so that its rows and errors can be traced to it."""

from collections.abc import Callable

from forebay.processes import whereabouts
from forebay.sdk.input_file import InputFile
from forebay.sdk.lines.problems import Errors, report


class Cursor:
    def __init__(self, file: InputFile, errors: Callable[[], Errors], *, driven: bool) -> None:
        self.file = file
        #: 0 before the first line.
        self.line = 0
        #: Whether Forebay hands out the lines. If not, the cursor follows what the importer uses.
        self.driven = driven
        self._errors = errors
        self._listed: Errors = []
        self._reported = 0
        self._faulty_line: int | None = None
        self._share = 0.0
        self._pulse = whereabouts.Pulse(file.on_progress)
        # `file.lines` reports only after each chunk, which a slow importer may take long over.
        file.on_progress = self._note_share

    def move_to(self, line: int) -> None:
        if line != self.line:
            self.report_errors()
            self.line = whereabouts.line[0] = line
            self._pulse.beat(self._share)

    def follow(self, line: int) -> None:
        if not self.driven:
            self.move_to(line)

    def show_progress(self) -> None:
        self._pulse.beat(self._share)

    def report_errors(self) -> None:
        """Report what the importer has added to its list since the last time."""
        errors = self._errors()
        if errors is not self._listed or len(errors) < self._reported:
            self._listed, self._reported = errors, 0
        if len(errors) > self._reported:
            findings, line = self.file.findings, self.line or None
            report(errors, self._reported, findings, line, "importer", exact=self.driven)
            self._reported, self._faulty_line = len(errors), self.line

    def fault(self, message: str, rule: str, field: str | None = None) -> None:
        self.file.findings.error(message, rule=rule, line=self.line or None, field=field)

    def note_cancelled(self) -> None:
        message = "The importer stopped at this line, and read no further."
        self.file.findings.warn(message, rule="ignored", line=self.line)

    def has_error(self) -> bool:
        """Whether the importer has listed an error on this line."""
        self.report_errors()
        return self._faulty_line == self.line

    def _note_share(self, share: float) -> None:
        self._share = share
        self._pulse.beat(share)
