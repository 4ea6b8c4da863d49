"""Questions for any dataset, asked with `--dataset`. They judge it, and not the loader."""
