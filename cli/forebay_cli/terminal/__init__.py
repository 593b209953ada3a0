"""What commands show and ask while their jobs are on their way."""
