"""What every Forebay service shares: jobs, records, settings, the bus and the store."""
