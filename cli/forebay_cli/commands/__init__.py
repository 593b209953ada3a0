"""The options and help of each command. They import little, so that `--help` is quick."""
