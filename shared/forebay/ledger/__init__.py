"""The job ledger in the database: the truth about what each job is, and who is working on it."""
