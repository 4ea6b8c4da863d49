"""Runs one cell's process tree to its end, and records what happened without judging it.

Each cell has a supervising process of its own. It outlives pytest for long enough to clean up,
however pytest ends, and everything below it belongs to that one cell.
"""
