"""Principal component analysis of a tall file, with one sample in each row. No rank holds all of it.

Usage: mpiexec -n 4 python3 pca.py SAMPLES.npy COMPONENTS SCORES.npy
"""
import sys

from mpi4py import MPI

import gridmul

comm, components = MPI.COMM_WORLD, int(sys.argv[2])
# One process column suits a matrix with few columns.
with gridmul.Context(comm, grid=(comm.size, 1)) as grid:
    samples = grid.load(sys.argv[1])
    samples -= samples.mean(axis=0)
    u, values, _ = grid.svd(samples)
    grid.save(sys.argv[3], u[:, :components] * values[:components])
if comm.rank == 0:
    print("share of the variance:", *(f"{share:.3f}" for share in values[:components] ** 2 / (values**2).sum()))
