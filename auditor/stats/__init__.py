"""Statistics on plain arrays. Matrices have one row a variable and one column an observation."""
