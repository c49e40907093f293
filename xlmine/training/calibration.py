"""Fitting the adjustment that makes predicted rates match actual ones."""

import numpy as np

from xlmine.models.classifier import FLOOR, Calibration, softmax

_LEAST_SLOPE = 1e-3
"""A slope above 0 keeps the order of the rows."""
_RIDGE = 1e-6
_STEPS = 100


def fit_calibration(y: np.ndarray, probabilities: np.ndarray) -> Calibration:
    """The likeliest slope and offsets, by Newton's method, for probabilities given to unseen rows."""
    logs = np.log(np.maximum(probabilities, FLOOR))
    logs -= logs.mean(axis=1, keepdims=True)
    targets = _softened(y, logs.shape[1])
    slope, *offsets = _newton(logs, targets)
    if slope < _LEAST_SLOPE:
        return Calibration(_LEAST_SLOPE, np.log(targets.mean(axis=0)))
    return Calibration(float(slope), np.array(offsets))


def _softened(y: np.ndarray, classes: int) -> np.ndarray:
    """Platt's targets, a little short of 0 and 1, so that a few well-separated rows do not give certainty."""
    doubt = 1 / (np.bincount(y)[y] + 2)
    targets = np.repeat(doubt[:, None] / (classes - 1), classes, axis=1)
    targets[np.arange(len(y)), y] = 1 - doubt
    return targets


def _newton(logs: np.ndarray, targets: np.ndarray) -> np.ndarray:
    def fitted(at: np.ndarray) -> tuple[np.ndarray, float]:
        p = softmax(at[0] * logs + at[1:])
        return p, -(targets * np.log(np.maximum(p, 1e-300))).sum() + _RIDGE * at @ at / 2

    at = np.zeros(logs.shape[1] + 1)
    p, loss = fitted(at)
    for _ in range(_STEPS):
        gradient = np.array([((p - targets) * logs).sum(), *(p - targets).sum(axis=0)]) + _RIDGE * at
        centred = logs - (p * logs).sum(axis=1, keepdims=True)
        cross = (p * centred).sum(axis=0, keepdims=True)
        curvature = np.block([[(p * centred**2).sum(), cross], [cross.T, np.diag(p.sum(axis=0)) - p.T @ p]])
        step = np.linalg.solve(curvature + _RIDGE * np.eye(len(at)), gradient)
        if gradient @ step < 1e-10:
            break
        while (trial := fitted(at - step))[1] > loss and np.abs(step).max() > 1e-12:
            step /= 2
        at, (p, loss) = at - step, trial
    return at
