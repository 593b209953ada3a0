"""The `forebay` command: the one place where services are put together."""
