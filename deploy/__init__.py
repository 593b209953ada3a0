"""What it takes to run Forebay beside real servers."""
