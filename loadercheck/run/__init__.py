"""From a cell to its result: get the environment, supervise the child, judge the record."""
