// Factors a matrix with ScaLAPACK again and again, and prints the MPI that it ran on. It calls no
// MPI itself, so it can be linked to reach MPI only through ScaLAPACK.
#include <dlfcn.h>
#include <stdio.h>
#include <stdlib.h>

#include "tests/bench/scalapack.h"

void Cblacs_pinfo(int *rank, int *ranks);

int main(void)
{
    static const int N = 700, BLOCK = 100, ZERO = 0, ONE = 1;
    int rank, ranks, context, info = 0;
    Cblacs_pinfo(&rank, &ranks);
    Cblacs_get(0, 0, &context);
    Cblacs_gridinit(&context, "R", 1, ranks);
    size_t entries = (size_t)N * (size_t)numroc_(&N, &BLOCK, &rank, &ZERO, &ranks);
    int descriptor[] = {1, context, N, N, BLOCK, BLOCK, 0, 0, N};
    int *pivots = calloc((size_t)N + BLOCK, sizeof *pivots);
    double *a = calloc(entries, sizeof *a);
    srand48(rank);
    for (int round = 0; round < 8 && info == 0; round++) {
        for (size_t i = 0; i < entries; i++)
            a[i] = drand48();
        pdgetrf_(&N, &N, a, &ONE, &ONE, descriptor, pivots, &info);
    }
    Dl_info mpi;
    if (dladdr(dlsym(RTLD_DEFAULT, "PMPI_Get_version"), &mpi))
        puts(mpi.dli_fname);
    free(a);
    free(pivots);
    Cblacs_exit(0);
    return info;
}
