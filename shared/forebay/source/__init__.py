"""The highlighted source: a job's text, with what each used span became."""
