"""Means over repeats, and limits that allow for picking the largest of several."""

from typing import NamedTuple

import numpy as np

from arena.analysis.grid import Counts, Floats

CONFIDENCE = 0.95
#: Repeats that differ by less than this share of their size differ only by rounding.
ROUNDING = 1e-9


class Means(NamedTuple):
    """Means, NaN if there is no value; and their standard errors, NaN if there is only one."""

    mean: Floats
    error: Floats
    repeats: Counts


def summarise(values: Floats) -> Means:
    """Summarise the last axis, passing over NaN."""
    known = ~np.isnan(values)
    count = known.sum(axis=-1)
    with np.errstate(invalid="ignore", divide="ignore"):
        mean = np.where(known, values, 0.0).sum(axis=-1) / count
        largest = np.fmax.reduce(values, axis=-1)
        mean = np.where(largest == np.fmin.reduce(values, axis=-1), largest, mean)  # exact, so ties stay ties
        squares = np.where(known, values - mean[..., None], 0.0) ** 2
        error = np.sqrt(squares.sum(axis=-1) / (count - 1) / count)
    return Means(mean, np.where(error <= ROUNDING * np.abs(mean), 0.0, error), count)


def paired_difference(ours: Floats, theirs: Floats) -> Floats:
    """Two forms of one algorithm may differ by rounding in every repeat alike. That is no win."""
    return np.where(np.isclose(ours, theirs, rtol=ROUNDING, atol=0), 0.0, ours - theirs)


def margin(means: Means, looks: Counts | int = 1) -> Floats:
    """Student's half-width, widened by Bonferroni's rule to hold for ``looks`` means at once."""
    if not (means.error > 0).any():
        return means.error
    from scipy.special import stdtrit  # slow to import, and deterministic results never need it

    tail = (1 - CONFIDENCE) / 2 / np.maximum(looks, 1)
    # The quantile is slow, and few of its arguments differ.
    cases, where = np.unique(np.maximum(means.repeats - 1, 1) + 1j * tail, return_inverse=True)
    return np.asarray(-stdtrit(cases.real, cases.imag)[where] * means.error)


def interval_of_maximum(means: Means) -> tuple[Floats, Floats]:
    """Limits on the largest true mean along the last axis. NaN if some mean rests on one value.

    The largest of many noisy means is too high, so the lower limit must hold for all of them at once.
    The upper limit need only hold for the one that is truly largest.
    """
    noisy = (means.error > 0).sum(axis=-1, keepdims=True)
    low = np.fmax.reduce(means.mean - margin(means, noisy), axis=-1, initial=np.nan)
    high = np.fmax.reduce(means.mean + margin(means), axis=-1, initial=np.nan)
    unknown = (means.repeats == 1).any(axis=-1)
    return np.where(unknown, np.nan, low), np.where(unknown, np.nan, high)
