"""What a process does before its heavy imports, to get through them sooner."""

import atexit
import gc
import os
import threading

#: The imports are over by then.
START_SECONDS = 1.0


def start_quickly() -> None:
    # Imports make many objects and little garbage. Looking for it takes a fifth of their time.
    gc.disable()
    collecting = threading.Timer(START_SECONDS, gc.enable)
    collecting.daemon = True
    collecting.start()
    # The same goes for Python's last look, as the process ends.
    atexit.register(gc.freeze)
    # Or pydantic reads the metadata of every installed package, to find plug-ins of its own.
    os.environ.setdefault("PYDANTIC_DISABLE_PLUGINS", "__all__")
    # numpy's threads for linear algebra, which Forebay does not use, keep a core busy at first.
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
