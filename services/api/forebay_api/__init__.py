"""Job status, answers and uploads over HTTP."""
