"""For each library, an adapter (NAME.py) and its environment and known failures (NAME.toml)."""
