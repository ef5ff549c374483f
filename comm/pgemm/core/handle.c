// A libgridmul context for each BLACS grid. It is an attribute of the grid's communicator, and so
// ends with the grid, however context numbers are reused.
#include "comm/pgemm/request.h"

#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

// Making a context takes about as long as this many terms, and some programs make a grid for each
// call.
static const double TERMS_WORTH_A_CONTEXT = 5e7;

typedef struct {
    gridmul_context *context;
    int dealing;
    double terms; // for each rank, in the calls before there was a context
    bool unusable;
} Grid;

static int grid_key = MPI_KEYVAL_INVALID;

static int forget_grid(MPI_Comm comm, int key, void *grid, void *unused)
{
    (void)comm, (void)key, (void)unused;
    gridmul_destroy(((Grid *)grid)->context);
    free(grid);
    return MPI_SUCCESS;
}

static void create_key(void)
{
    MPI_Comm_create_keyval(MPI_COMM_NULL_COPY_FN, forget_grid, &grid_key, NULL);
}

static void configure(gridmul_context *context, const PgemmSettings *settings)
{
    char bytes[32];
    snprintf(bytes, sizeof bytes, "%lld", (long long)settings->memory);
    gridmul_set(context, "run.verify", settings->verify ? "on" : "off");
    gridmul_set(context, "run.rank_memory", settings->memory > 0 ? bytes : "auto");
    // ScaLAPACK does better than a product cut into slabs.
    gridmul_set(context, "run.slabs", "off");
}

// BLACS numbers a grid's ranks row by row, which to the library is a grid with its sides swapped.
static bool open_context(Grid *grid, MPI_Comm comm, const Request *request)
{
    int rank;
    MPI_Comm_rank(comm, &rank);
    int holds[] = {rank == request->row * request->cols + request->col,
                   rank == request->col * request->rows + request->row};
    MPI_Allreduce(MPI_IN_PLACE, holds, 2, MPI_INT, MPI_MIN, comm);
    bool by_rows = holds[0];
    if (!(holds[0] || holds[1]) ||
        gridmul_create(comm, by_rows ? request->cols : request->rows,
                       by_rows ? request->rows : request->cols, &grid->context) != GRIDMUL_SUCCESS)
        return false;
    grid->dealing = by_rows ? GRIDMUL_SWAPPED : 0;
    configure(grid->context, &request->settings);
    return true;
}

static Grid *grid_of(MPI_Comm comm)
{
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    Grid *grid;
    int known;
    pthread_once(&once, create_key);
    MPI_Comm_get_attr(comm, grid_key, &grid, &known);
    if (known)
        return grid;
    if (!(grid = calloc(1, sizeof *grid))) {
        fputs(ERROR_PREFIX "out of memory\n", stderr);
        MPI_Abort(comm, GRIDMUL_MACHINE_FAILED);
        abort();
    }
    MPI_Comm_set_attr(comm, grid_key, grid);
    return grid;
}

static void stop_the_job(const Request *request, const char *message)
{
    enum { SECONDS_FOR_THE_FIRST_RANK = 10 };
    // When several ranks abort at once, the launcher may report another exit code.
    if (request->row != 0 || request->col != 0)
        sleep(SECONDS_FOR_THE_FIRST_RANK);
    else
        fprintf(stderr, ERROR_PREFIX "p%cgemm %c %c for a C of %lld x %lld: %s\n",
                "sdcz"[request->c.type], request -> transa, request -> transb,
                (long long)request -> c.rows, (long long)request->c.cols, message);
    // Lets the launcher forward the message before it kills its own forwarding processes.
    usleep(200000);
    MPI_Abort(MPI_Comm_f2c(request->comm), GRIDMUL_WRONG_RESULT);
}

const char *gridmul_pgemm_handle(const Request *request)
{
    gridmul_matrix a = request->a, b = request->b, c = request->c;
    int running;
    MPI_Initialized(&running);
    if (!running)
        return ANOTHER_MPI;
    MPI_Comm comm = MPI_Comm_f2c(request->comm);
    Grid *grid = grid_of(comm);
    if (!grid->context && !grid->unusable) {
        grid->terms +=
            (double)a.rows * (double)a.cols * (double)c.cols / request->rows / request->cols;
        if (request->may_decline && grid->terms < TERMS_WORTH_A_CONTEXT)
            return "too little work on its grid so far";
        grid->unusable = !open_context(grid, comm, request);
    }
    if (grid->unusable)
        return ANOTHER_MPI;
    a.dealing = b.dealing = c.dealing = grid->dealing;
    // A rank that has a bad argument of its own gives no alpha, so that all of them are refused.
    int code = gridmul_gemm(grid->context, request->transa, request->transb,
                            request->is_sound ? request->alpha : NULL, &a, &b, request->beta, &c);
    if (code == GRIDMUL_WRONG_RESULT)
        stop_the_job(request, gridmul_error(grid->context));
    return code == GRIDMUL_SUCCESS        ? NULL
           : code == GRIDMUL_BAD_ARGUMENT ? "invalid"
                                          : "over the memory limit";
}
