"""How much of a table is handled at once. Tests lower these to get many parts from few rows."""

PART_ROWS = 131_072
PART_BYTES = 24 * 2**20
HELD_BYTES = 250 * 2**20


def part_rows(columns: int) -> int:
    return max(1, min(PART_ROWS, PART_BYTES // (8 * max(1, columns))))
