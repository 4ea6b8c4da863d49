"""Checks for any dataset, run with `--dataset`. They judge it, and not the loader."""
