// Makes each MPI call of a routine fail in turn on the last rank. Every rank must get code 1.
// Usage: failing_mpi GRID_ROWS GRID_COLS TRANSPORT ROUTINE...
#include <string.h>

#include "tests/lib/guest.h"

enum { ORDER = 24, BLOCK = 4, FEWEST_CALLS = 20 };

static int ranks;
// The last rank's MPI fails once, after this many calls of the kinds below.
static long calls_left = -1;

static bool fails_now(void)
{
    return rank == ranks - 1 && calls_left-- == 0;
}

int MPI_Isend(const void *data, int count, MPI_Datatype type, int to, int tag, MPI_Comm comm,
              MPI_Request *request)
{
    return fails_now() ? MPI_ERR_OTHER : PMPI_Isend(data, count, type, to, tag, comm, request);
}

int MPI_Irecv(void *data, int count, MPI_Datatype type, int from, int tag, MPI_Comm comm,
              MPI_Request *request)
{
    return fails_now() ? MPI_ERR_OTHER : PMPI_Irecv(data, count, type, from, tag, comm, request);
}

int MPI_Iallreduce(const void *from, void *to, int count, MPI_Datatype type, MPI_Op op,
                   MPI_Comm comm, MPI_Request *request)
{
    return fails_now() ? MPI_ERR_OTHER : PMPI_Iallreduce(from, to, count, type, op, comm, request);
}

// Only a test that finds a finished message counts, since the number of the others has no bound.
int MPI_Testsome(int count, MPI_Request requests[], int *done, int indices[], MPI_Status statuses[])
{
    int code = PMPI_Testsome(count, requests, done, indices, statuses);
    return code == MPI_SUCCESS && *done > 0 && fails_now() ? MPI_ERR_OTHER : code;
}

// Positive definite, or the same with its rows reversed, so that LU must swap rows between ranks.
static gridmul_matrix dominant(gridmul_context *context, bool reversed)
{
    gridmul_matrix matrix = {GRIDMUL_FLOAT64, ORDER, ORDER, .block_rows = BLOCK,
                             .block_cols = BLOCK};
    int64_t width = 0, row = 0, col = 0;
    gridmul_local_size(context, &matrix, &matrix.ld, &width);
    double *data = matrix.data = malloc(sizeof(double) * ORDER * ORDER);
    for (int64_t i = 0; i < matrix.ld * width; i++) {
        gridmul_global_index(context, &matrix, i % matrix.ld, i / matrix.ld, &row, &col);
        data[i] = (reversed ? ORDER - 1 - row : row) == col ? 2 * ORDER : 1;
    }
    return matrix;
}

static int call(gridmul_context *context, const char *routine)
{
    int64_t pivots[ORDER];
    gridmul_matrix a = dominant(context, false), b = dominant(context, true),
                   c = dominant(context, false);
    int code = -1;
    if (strcmp(routine, "gemm") == 0)
        code = gridmul_gemm(context, 'N', 'T', &ONE, &a, &b, &ZERO, &c);
    else if (strcmp(routine, "syr2k") == 0)
        code = gridmul_syr2k(context, 'L', 'N', &ONE, &a, &b, &ONE, &c);
    else if (strcmp(routine, "symm") == 0)
        code = gridmul_symm(context, 'L', 'U', &ONE, &a, &b, &ONE, &c);
    else if (strcmp(routine, "geadd") == 0)
        code = gridmul_geadd(context, 'T', &ONE, &a, &ONE, &c);
    else if (strcmp(routine, "trsm") == 0)
        code = gridmul_trsm(context, 'L', 'L', 'N', 'N', &ONE, &a, &b);
    else if (strcmp(routine, "potrf") == 0)
        code = gridmul_potrf(context, 'L', &a);
    else if (strcmp(routine, "getrf") == 0)
        code = gridmul_getrf(context, &b, pivots);
    free(a.data);
    free(b.data);
    free(c.data);
    return code;
}

// The calls run from the making of the context to the end of the verification.
static void fail_each_call(int rows, int cols, const char *transport, const char *routine)
{
    int failed = true, rounds = 0;
    for (; failed; rounds++) {
        gridmul_context *context;
        calls_left = rounds;
        int code = gridmul_create(MPI_COMM_WORLD, rows, cols, &context);
        gridmul_set(context, "summa.transport", transport);
        gridmul_set(context, "run.verify", "on");
        code = code ? code : call(context, routine);
        failed = calls_left < 0;
        calls_left = -1;
        CHECK(code == 0 || !context || strstr(gridmul_error(context), "MPI call failed"));
        CHECK(code == 0 || !context || call(context, routine) == 1);
        MPI_Bcast(&failed, 1, MPI_INT, ranks - 1, MPI_COMM_WORLD);
        CHECK(code == failed);
        gridmul_destroy(context);
    }
    CHECK(rounds > FEWEST_CALLS);
}

int main(int argc, char **argv)
{
    MPI_Init(&argc, &argv);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    MPI_Comm_size(MPI_COMM_WORLD, &ranks);
    for (int i = 4; i < argc; i++)
        fail_each_call((int)strtol(argv[1], NULL, 10), (int)strtol(argv[2], NULL, 10), argv[3],
                       argv[i]);
    MPI_Finalize();
    return failures > 0 || argc < 5;
}
