"""What changes slowly along the last axis: the trend of a spectrum, or the floor under its lines."""

from functools import lru_cache

import numpy as np

from gearwise.arrays import Floats, Integers
from gearwise.signal.windows import windows

BLOCK = 32
"""Points smoothed by one matrix product. A matrix for a whole row would be mostly zeros."""


def smoothed(rows: Floats, *, width: float) -> Floats:
    """Each row smoothed with a Gaussian of `width` points."""
    *leading, points = rows.shape
    kernel, coverage = _gaussian(points, width)
    reach = (len(kernel) - BLOCK) // 2
    padded = np.zeros((*leading, points + BLOCK - 1 + 2 * reach), rows.dtype)
    padded[..., reach : reach + points] = rows
    blocks = windows(padded, size=len(kernel), step=BLOCK).reshape(-1, len(kernel))
    return (blocks @ kernel).reshape(*leading, -1)[..., :points] / coverage


@lru_cache(maxsize=16)
def _gaussian(points: int, width: float) -> tuple[Floats, Floats]:
    """The weights of a block's neighbourhood in each of its points, and what they make of a row of ones."""
    reach = int(4 * width)
    offsets = (np.arange(-reach, BLOCK + reach)[:, None] - np.arange(BLOCK)) / width
    kernel = np.where(np.abs(offsets) < 4, np.exp(-0.5 * offsets**2), 0)
    coverage = np.convolve(np.ones(points), kernel[:, 0])[reach : reach + points]
    return kernel.astype(np.float32), coverage.astype(np.float32)


def local_median(values: Floats, *, width: int) -> Floats:
    """A slow floor under `values`: medians of side-by-side stretches of `width` points, joined by straight lines."""
    *leading, size = values.shape
    width = min(width, size)
    count = size // width
    medians = np.sort(values[..., : count * width].reshape(*leading, count, width))[..., width // 2]
    ends, ramps = _joins(count, width, values.dtype)
    lines = medians.take(ends, axis=-1).reshape(-1, 2) @ ramps
    return lines.reshape(*leading, -1)[..., width - width // 2 :][..., :size]


@lru_cache(maxsize=64)
def _joins(count: int, width: int, dtype: np.dtype) -> tuple[Integers, Floats]:
    """Which two medians each line joins, level beyond the outer ones, and their weights along it."""
    rising = np.arange(width, dtype=dtype) / width
    return np.clip(np.arange(count + 2)[:, None] + [-1, 0], 0, count - 1), np.array([1 - rising, rising])
