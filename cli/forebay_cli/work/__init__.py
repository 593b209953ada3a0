"""What the commands do. A module of `commands` imports its namesake here only when it runs."""
