// Times ScaLAPACK's pdgemm from a barrier to a barrier, as gridmul times itself.
// Usage: pdgemm_peer M N K REPEAT ROWS BLOCK. Prints the median seconds.
#include <mpi.h>
#include <unistd.h>

#include "tests/bench/distributed.h"

static double time_pdgemm(int m, int n, int k, int repeat, int rows, int block)
{
    int ranks, context, one = 1;
    double alpha = 1, beta = 0, samples[MOST_SAMPLES];
    MPI_Comm_size(MPI_COMM_WORLD, &ranks);
    Cblacs_get(0, 0, &context);
    Cblacs_gridinit(&context, "Col", rows, ranks / rows);
    Distributed a = distributed(context, m, k, block), b = distributed(context, k, n, block),
                c = distributed(context, m, n, block);
    for (int round = -1; round < repeat; round++) {
        MPI_Barrier(MPI_COMM_WORLD);
        double begin = now();
        pdgemm_("N", "N", &m, &n, &k, &alpha, a.data, &one, &one, a.descriptor, b.data, &one, &one,
                b.descriptor, &beta, c.data, &one, &one, c.descriptor);
        MPI_Barrier(MPI_COMM_WORLD);
        samples[round < 0 ? 0 : round] = now() - begin;
    }
    free(a.data);
    free(b.data);
    free(c.data);
    Cblacs_gridexit(context);
    return median(samples, repeat);
}

int main(int argc, char **argv)
{
    if (argc != 7)
        return 2;
    MPI_Init(&argc, &argv);
    double seconds = time_pdgemm(number(argv[1]), number(argv[2]), number(argv[3]), number(argv[4]),
                                 number(argv[5]), number(argv[6]));
    if (is_first_rank())
        printf("seconds %.9f\n", seconds);
    fflush(stdout);
    // MPICH over tcp can hang in MPI_Finalize, so the job gets a moment to end by itself.
    usleep(50000);
    alarm(2);
    MPI_Finalize();
    return 0;
}
