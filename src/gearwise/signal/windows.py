"""Overlapping windows."""

import numpy as np

from gearwise.arrays import Array, Integers


def windows(signal: Array, *, size: int, step: int) -> Array:
    """Every whole window of `size` points, `step` apart, shaped (..., windows, size).

    The result is a view of `signal`, so overlap costs no memory.
    """
    *leading, length = signal.shape
    shape = (*leading, max((length - size) // step + 1, 0), size)
    strides = (*signal.strides[:-1], step * signal.strides[-1], signal.strides[-1])
    if signal.flags.c_contiguous:  # several times quicker, but only for one block of memory
        view = np.ndarray(shape, signal.dtype, signal, strides=strides)
    else:
        view = np.lib.stride_tricks.as_strided(signal, shape, strides)
    view.flags.writeable = False
    return view


def covering_starts(length: int, *, size: int, step: int) -> Integers:
    """Starts of the fewest evenly spread windows, at most `step` apart, that reach both ends of `length` points."""
    spare = max(length - size, 0)
    steps = -(-spare // step)
    return np.rint(np.arange(steps + 1) * (spare / max(steps, 1))).astype(np.intp)
