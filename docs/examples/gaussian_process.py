"""Gaussian-process regression on a kernel matrix that no rank holds whole.

Usage: mpiexec -n 4 python3 gaussian_process.py [POINTS]
"""
import sys

import numpy as np
from mpi4py import MPI

import gridmul

LENGTH, NOISE = 0.5, 0.1


def kernel(first: gridmul.Matrix, second: gridmul.Matrix) -> gridmul.Matrix:
    result: gridmul.Matrix = np.exp(-(first[:, None] - second[None, :]) ** 2 / (2 * LENGTH**2))
    return result


points = int(sys.argv[1]) if len(sys.argv) > 1 else 4000
with gridmul.Context() as grid:
    x = grid.fromfunction(lambda i: 10 * i / points, points)
    y = grid.spread(np.random.default_rng(1).normal(0, NOISE, points))
    y += np.sin(x)
    factor = grid.cholesky(kernel(x, x) + NOISE**2 * grid.eye(points))
    weights = grid.cho_solve((factor, True), y)
    likelihood = -float(y @ weights) / 2 - np.log(factor.diagonal()).sum() - points * np.log(2 * np.pi) / 2
    new = grid.fromfunction(lambda i: i / 10, 100)
    error = grid.norm(kernel(new, x) @ weights - np.sin(new)) / np.sqrt(len(new))
if MPI.COMM_WORLD.rank == 0:
    print(f"log likelihood: {likelihood:.1f}")
    print(f"error of the prediction: {error:.4f}")
