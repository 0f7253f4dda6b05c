"""One reader for each kind of place where a table is kept."""
