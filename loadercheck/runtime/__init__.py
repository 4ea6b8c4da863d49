"""The lowest layer: what fixtures and the harness both need. It runs on Python 3.8."""
