"""Loads a CSV file with dlt at its fastest: Arrow batches, Parquet files and ADBC.

Usage: dlt_load.py FILE URL WORKING_DIRECTORY
"""

import importlib
import os
import sys

from pyarrow import csv

BLOCK_BYTES = 16 << 20

path, url, directory = sys.argv[1:]
os.environ |= {"RUNTIME__DLTHUB_TELEMETRY": "false", "DLT_DATA_DIR": directory}
dlt = importlib.import_module("dlt")
batches = csv.open_csv(path, read_options=csv.ReadOptions(block_size=BLOCK_BYTES))
pipeline = dlt.pipeline(
    "bench",
    pipelines_dir=directory,
    destination=dlt.destinations.postgres(url),
    dataset_name="peer",
)
pipeline.run((batch for batch in batches), table_name="stays", loader_file_format="parquet")
