"""Runs one cell's process tree to its end, and records what happened without judging it.

A supervising process has one cell at a time. It outlives pytest for long enough to clean up,
however pytest ends, and everything below it but a template belongs to that one cell.
"""
