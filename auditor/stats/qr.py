"""QR over blocks, and the one decision on rank."""

import numpy as np

from auditor.arrays import Floats, Ints

ROUNDING = 4 * np.finfo(float).eps
_CACHED_CELLS = 7_000
NEGLIGIBLE = 1e-10  # of a column's own spread


def triangle(variables: Floats) -> Floats:
    """R of the Householder QR. Its columns have the same inner products as the variables."""
    count, length = variables.shape
    size = _CACHED_CELLS // max(count, 1)
    if size >= 4 * count and length >= 4 * size:
        # Each reflection sweeps the whole matrix, so slices that stay in the fastest cache go quicker.
        whole = length - length % size
        slices = np.linalg.qr(variables[:, :whole].reshape(count, -1, size).transpose(1, 2, 0), mode="r")
        return triangle(np.vstack([np.reshape(slices, (-1, count)), variables[:, whole:].T]).T)
    return np.asarray(np.linalg.qr(variables.T, mode="r"))


def merge_triangles(first: Floats, second: Floats) -> Floats:
    return triangle(np.vstack([first, second]).T)


def lengths(columns: Floats) -> Floats:
    """Column norms that do not overflow."""
    largest = np.maximum(np.abs(columns).max(axis=0, initial=0), np.finfo(float).tiny)
    return np.asarray(largest * np.linalg.norm(columns / largest, axis=0))


def independent_columns(r: Floats, magnitudes: Floats) -> Ints:
    """The columns that are not combinations of earlier ones.

    A column is a combination when what is left of it is negligible, or is no more than the rounding in
    the values as they were stored, whose norms before centring are `magnitudes`.
    """
    sizes = lengths(r)
    scale = np.where(sizes > 0, sizes, 1)
    unit, rounding = r / scale, ROUNDING * magnitudes / scale
    count = r.shape[1]
    basis, inverse = np.zeros((count, len(r))), np.zeros((count, count))
    kept: list[int] = []
    for index in range(count):
        rank, left = len(kept), unit[:, index]
        shares = np.zeros(rank)
        for _ in range(2):  # Gram-Schmidt is accurate when done twice
            step = basis[:rank] @ left
            left, shares = left - step @ basis[:rank], shares + step
        size, weights = np.linalg.norm(left), inverse[:rank, :rank] @ shares
        if size > max(NEGLIGIBLE, rounding[index] + np.abs(weights) @ rounding[kept]):
            basis[rank], inverse[:rank, rank], inverse[rank, rank] = left / size, -weights / size, 1 / size
            kept.append(index)
    return np.array(kept, int)


def _lower_inverse(matrix: Floats) -> Floats:
    """By halves. numpy's inverse ignores the triangle, and takes several times as long on a wide design."""
    half = len(matrix) // 2
    if half < 24:
        return np.asarray(np.linalg.inv(matrix))
    inverse = np.zeros_like(matrix)
    top = inverse[:half, :half] = _lower_inverse(matrix[:half, :half])
    bottom = inverse[half:, half:] = _lower_inverse(matrix[half:, half:])
    inverse[half:, :half] = -bottom @ matrix[half:, :half] @ top
    return inverse


def inverse_root(gram: Floats, tolerance: float = 1e-9) -> Floats:
    """W with W G Wᵀ = I, one row for each direction in which G, of unit scale, is not empty."""
    try:
        root = np.linalg.cholesky(gram)
        if np.diag(root).min(initial=1) ** 2 > 1e3 * tolerance:
            return _lower_inverse(root)
    except np.linalg.LinAlgError:
        pass
    values, vectors = np.linalg.eigh(gram)
    real = values > tolerance
    return np.asarray((vectors[:, real] / np.sqrt(values[real])).T)


def explained(gram: Floats, base: list[int], added: list[int], target: int) -> tuple[float, int]:
    """From a Gram matrix: the target's sum of squares that `added` explains beyond `base`, and its rank."""
    sizes = np.sqrt(np.diag(gram))
    scale = np.where(sizes > 0, sizes, 1)
    unit = gram / np.outer(scale, scale)
    rest = [*added, target]
    shared = inverse_root(unit[np.ix_(base, base)]) @ unit[np.ix_(base, rest)]
    left = unit[np.ix_(rest, rest)] - shared.T @ shared
    scores = inverse_root(left[:-1, :-1]) @ left[:-1, -1]
    return float(scores @ scores * gram[target, target]), len(scores)


def scaled_inverse_root(gram: Floats, reference: Floats | None = None) -> Floats:
    """`inverse_root` for any scale. A direction is empty when it is tiny beside `reference`, the diagonal."""
    squares = np.diag(gram) if reference is None else reference
    scale = np.sqrt(np.where(squares > 1e-20 * squares.max(initial=0), squares, np.inf))
    return inverse_root(gram / np.outer(scale, scale)) / scale
