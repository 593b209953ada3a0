"""Parses a file and stores nothing. Prints the fixes found, and the seconds after start-up.

Usage: parse_only.py gpxpy|pynmea2 FILE
"""

import gc
import importlib
import sys
import time
from pathlib import Path

tool, path = sys.argv[1:]
library = importlib.import_module(tool)
# Collecting takes much of gpxpy's time, and finds nothing.
gc.disable()
started = time.perf_counter()
with Path(path).open() as file:
    if tool == "gpxpy":
        fixes = library.parse(file).get_points_no()
    else:
        fixes = sum(library.parse(line).sentence_type == "RMC" for line in file)
print(fixes, time.perf_counter() - started)
