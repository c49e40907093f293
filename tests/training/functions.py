"""Standard test functions on the unit cube. Each has its least value, 0, away from the centre."""

import numpy as np

from xlmine.training.optimisers import optimise


def sphere(point):
    return float(np.square(10 * point - 7).sum())


def rosenbrock(point):
    x = 4 * point - 2
    return float((100 * (x[1:] - x[:-1] ** 2) ** 2 + (1 - x[:-1]) ** 2).sum())


def rastrigin(point):
    x = 10.24 * point - 3.5
    return float((x**2 + 10 - 10 * np.cos(2 * np.pi * x)).sum())


def ackley(point):
    x = 20 * point - 13
    return float(20 + np.e - 20 * np.exp(-0.2 * np.sqrt(np.mean(x**2))) - np.exp(np.cos(2 * np.pi * x).mean()))


FUNCTIONS = (sphere, rosenbrock, rastrigin, ackley)


def random_search(start, size, random):
    yield start
    while True:
        yield random.random(len(start))


def trail(optimiser, function, dimensions, budget, seed=0):
    """The points that an optimiser tries from the centre, and their losses."""
    steps = optimise(optimiser, np.full(dimensions, 0.5), budget, seed)
    points, losses = [next(steps)], []
    for _ in range(budget):
        losses.append(function(points[-1]))
        points.append(steps.send(losses[-1]))
    return np.array(points[:-1]), np.array(losses)
