"""One twin for each reproducer, under its name: the reference with that fault put back."""
