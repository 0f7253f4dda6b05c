"""One file a check. Each has a page (its docstring), thresholds, a verdict and its evidence."""
