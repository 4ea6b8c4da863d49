"""From the options and the corpus to a list of cells. Nothing here starts a process."""
