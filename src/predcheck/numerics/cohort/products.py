"""Running products of many small matrices, without a loop over them and without an inverse."""

import numpy as np

from predcheck.arrays import Bools, Floats


def running_products(matrices: Floats, restarts: Bools) -> Floats:
    """Give M₀, M₀M₁, M₀M₁M₂ and so on, starting afresh at each matrix that `restarts` marks.

    The matrices and the result are count × states × states. Neighbours are multiplied in pairs, and the
    running products of those pairs are every second answer. So the work is linear in the count.
    """
    if len(matrices) == 1:
        return matrices
    pairs = _continued(matrices[:-1:2], matrices[1::2], restarts[1::2])
    through_pairs = running_products(pairs, restarts[:-1:2] | restarts[1::2])

    products = np.empty(matrices.shape)
    products[0] = matrices[0]
    products[1::2] = through_pairs
    remaining = matrices[2::2]
    products[2::2] = _continued(through_pairs[: len(remaining)], remaining, restarts[2::2])
    return products


def remaining_products(matrices: Floats, ends: Bools) -> Floats:
    """Give, for each u, the product MᵤMᵤ₊₁… up to the next matrix that `ends` marks.

    The shapes are as in `running_products`, which does the work, since (AB)ᵀ = BᵀAᵀ.
    """
    backward = np.ascontiguousarray(matrices[::-1].transpose(0, 2, 1))
    return running_products(backward, ends[::-1])[::-1].transpose(0, 2, 1)


def _continued(earlier: Floats, later: Floats, restarts: Bools) -> Floats:
    """Multiply the matrices pair by pair, but give the later one alone where it restarts the product."""
    products = earlier @ later
    products[restarts] = later[restarts]
    return products
