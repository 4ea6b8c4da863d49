"""Turns a failing scenario into a script that needs only the library. This runs in a cell.

The scenario is played once more, with the adapter's calls to its library recorded. Those calls, and
the few helpers that the adapter hands to the library, are the script.
"""


class CannotExport(Exception):
    """Its message is the reason, for the user."""
