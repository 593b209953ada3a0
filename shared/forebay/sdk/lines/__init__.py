"""The line API: importers that read a line at a time, with the names and calls of Pepys."""
