"""A regression suite and reproducer corpus for machine-learning data loaders."""

__version__ = "0.1.0"
