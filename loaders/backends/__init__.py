"""A folder for each library: its adapter, its description in backend.toml, and its lock."""
