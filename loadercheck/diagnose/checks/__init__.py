"""One file for each check. `declare.py` says what it has to state."""
