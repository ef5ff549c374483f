// Times ScaLAPACK's pdgemm from a barrier to a barrier, as gridmul times itself.
// Usage: pdgemm_peer M N K REPEAT ROWS BLOCK. Prints the median seconds.
#include <mpi.h>
#include <unistd.h>

#include "tests/bench/peer.h"

void Cblacs_get(int context, int what, int *value);
void Cblacs_gridinit(int *context, const char *order, int rows, int cols);
void Cblacs_gridinfo(int context, int *rows, int *cols, int *row, int *col);
void Cblacs_gridexit(int context);
int numroc_(const int *extent, const int *block, const int *me, const int *first,
            const int *owners);
void pdgemm_(const char *, const char *, const int *, const int *, const int *, const double *,
             const double *, const int *, const int *, const int *, const double *, const int *,
             const int *, const int *, const double *, double *, const int *, const int *,
             const int *);

typedef struct {
    int descriptor[9];
    double *data;
} Distributed;

static Distributed distributed(int context, int m, int n, int block)
{
    int rows, cols, row, col, zero = 0;
    Cblacs_gridinfo(context, &rows, &cols, &row, &col);
    int height = numroc_(&m, &block, &row, &zero, &rows),
        width = numroc_(&n, &block, &col, &zero, &cols);
    height = height > 0 ? height : 1;
    return (Distributed){{1, context, m, n, block, block, 0, 0, height},
                         filled((size_t)height * (size_t)width, false)};
}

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
    int rank;
    if (argc != 7)
        return 2;
    MPI_Init(&argc, &argv);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    double seconds = time_pdgemm(number(argv[1]), number(argv[2]), number(argv[3]), number(argv[4]),
                                 number(argv[5]), number(argv[6]));
    if (rank == 0)
        printf("seconds %.9f\n", seconds);
    fflush(stdout);
    // MPICH over tcp can hang in MPI_Finalize, so the job gets a moment to end by itself.
    usleep(50000);
    alarm(2);
    MPI_Finalize();
    return 0;
}
