// Times ELPA on all eigenpairs of a random Hermitian matrix.
// Usage: elpa_peer ROWS BLOCK d|z STAGES N. Prints "seconds" and the time of a second solve.
#include <string.h>

#include "tests/bench/distributed.h"

// ELPA's headers are in a folder that is named after its version.
int elpa_init(int api_version);
void *elpa_allocate(int *error);
int elpa_setup(void *solver);
void elpa_set_integer(void *solver, const char *name, int value, int *error);
void elpa_eigenvectors_double(void *solver, double *a, double *values, double *vectors, int *error);
void elpa_eigenvectors_double_complex(void *solver, double *a, double *values, double *vectors,
                                      int *error);

typedef void Transpose(const int *, const int *, const double *, const double *, const int *,
                       const int *, const int *, const double *, double *, const int *, const int *,
                       const int *);
Transpose pdtran_, pztranc_;

static void set(void *solver, const char *name, int value)
{
    int error;
    elpa_set_integer(solver, name, value, &error);
    if (error != 0)
        exit(1);
}

int main(int argc, char **argv)
{
    static const double ALPHA[2] = {1, 0};
    int ranks, context, rows, cols, row, col, zero = 0, one = 1, error;
    if (argc != 6)
        return 2;
    MPI_Init(&argc, &argv);
    MPI_Comm_size(MPI_COMM_WORLD, &ranks);
    Cblacs_get(0, 0, &context);
    Cblacs_gridinit(&context, "Col", number(argv[1]), ranks / number(argv[1]));
    Cblacs_gridinfo(context, &rows, &cols, &row, &col);
    int block = number(argv[2]), n = number(argv[5]), is_complex = argv[3][0] == 'z';
    int height = numroc_(&n, &block, &row, &zero, &rows),
        width = numroc_(&n, &block, &col, &zero, &cols);
    int descriptor[9] = {1, context, n, n, block, block, 0, 0, height};
    size_t count = (size_t)height * (size_t)width << is_complex;
    double *random = filled(count + (size_t)(row + col), false), *a = filled(count, false),
           *vectors = filled(count, false);
    double *values = filled((size_t)n, false), seconds = 0;
    elpa_init(20200417);
    void *solver = elpa_allocate(&error);
    const char *names[] = {"na",          "nev",        "local_nrows",
                           "local_ncols", "nblk",       "mpi_comm_parent",
                           "process_row", "process_col"};
    const int settings[] = {n,   n,  height, width, block, (int)MPI_Comm_c2f(MPI_COMM_WORLD),
                            row, col};
    for (size_t index = 0; index < sizeof settings / sizeof *settings; index++)
        set(solver, names[index], settings[index]);
    error = elpa_setup(solver);
    set(solver, "solver", number(argv[4]));
    for (int round = 0; round < 2 && error == 0; round++) {
        memcpy(a, random, count * sizeof *a);
        (is_complex ? pztranc_ : pdtran_)(&n, &n, ALPHA, random, &one, &one, descriptor, ALPHA, a,
                                          &one, &one, descriptor);
        MPI_Barrier(MPI_COMM_WORLD);
        double begin = now();
        (is_complex ? elpa_eigenvectors_double_complex
                    : elpa_eigenvectors_double)(solver, a, values, vectors, &error);
        MPI_Barrier(MPI_COMM_WORLD);
        seconds = now() - begin;
    }
    if (is_first_rank())
        printf("seconds %.9f\n", seconds);
    free(random), free(a), free(vectors), free(values);
    MPI_Finalize();
    return error != 0;
}
