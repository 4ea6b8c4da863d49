"""Diagnosing a user's own job: a dataset or loader, or a whole command."""
