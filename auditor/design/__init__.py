"""From a formula and a table to the rows and columns of a regression."""
