"""Evidence for the checks: exact sums over all rows, a sample, and the working model grown on it."""
