"""Generates scenarios on the host, tries them in a supervised child, and shrinks the failures."""
