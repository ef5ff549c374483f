// Calls ELPA, in a program that has it among its libraries. Its headers are in a folder that is
// named after its version, so its functions are looked up by name.
#ifndef TESTS_BENCH_ELPA_H
#define TESTS_BENCH_ELPA_H

#include <dlfcn.h>
#include <mpi.h>
#include <stdbool.h>

typedef struct {
    int order, vectors, rows, cols, block, row, col, stages;
} ElpaProblem;

static void *elpa_solver_for(ElpaProblem problem)
{
    static const char *const NAMES[] = {"na",          "nev",        "local_nrows",
                                        "local_ncols", "nblk",       "mpi_comm_parent",
                                        "process_row", "process_col"};
    const int values[] = {problem.order, problem.vectors > 0 ? problem.vectors : problem.order,
                          problem.rows,  problem.cols,
                          problem.block, (int)MPI_Comm_c2f(MPI_COMM_WORLD),
                          problem.row,   problem.col};
    void (*set)(void *, const char *, int, int *) = dlsym(RTLD_DEFAULT, "elpa_set_integer");
    int error;
    ((int (*)(int))dlsym(RTLD_DEFAULT, "elpa_init"))(20200417);
    void *solver = ((void *(*)(int *))dlsym(RTLD_DEFAULT, "elpa_allocate"))(&error);
    for (size_t index = 0; index < sizeof values / sizeof *values; index++)
        set(solver, NAMES[index], values[index], &error);
    ((int (*)(void *))dlsym(RTLD_DEFAULT, "elpa_setup"))(solver);
    set(solver, "solver", problem.stages, &error);
    return solver;
}

// `vectors` may be NULL. Returns 0 on success.
static int elpa_solve(void *solver, bool is_complex, double *a, double *values, double *vectors)
{
    int error;
    if (vectors)
        ((void (*)(void *, double *, double *, double *, int *))dlsym(
            RTLD_DEFAULT, is_complex ? "elpa_eigenvectors_double_complex"
                                     : "elpa_eigenvectors_double"))(solver, a, values, vectors,
                                                                    &error);
    else
        ((void (*)(void *, double *, double *, int *))dlsym(
            RTLD_DEFAULT, is_complex ? "elpa_eigenvalues_double_complex"
                                     : "elpa_eigenvalues_double"))(solver, a, values, &error);
    return error;
}

#endif
