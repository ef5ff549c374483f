#include "comm/scalapack/core/grids.h"

#include <math.h>
#include <pthread.h>
#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>

#include "comm/api/survey.h"
#include "comm/scalapack/core/engines.h"
#include "comm/scalapack/core/meeting.h"
#include "kernels/matrix/team.h"

// Setting a grid up takes about as long as this many multiply-adds, and some programs make a grid
// for each call.
static const double TERMS_WORTH_A_CONTEXT = 3e7;
// On many ranks, ScaLAPACK's drivers spend their time on a few trees of messages for each column.
static const double TERMS_IN_A_MESSAGE = 5e4;
static const char NO_ROOM[] = "no communicator or memory left";
// For the same programs, this much outlives the last grid.
enum { UNUSED_CONTEXTS_KEPT = 2, UNUSED_BYTES_KEPT = 32 << 20 };

// Where grids cannot share contexts, this leaves the program nearly all of its communicators.
enum { MOST_UNSHARED_CONTEXTS = 64 };

typedef struct SharedContext {
    gridmul_context *context;
    MPI_Group ranks;
    atomic_int grids;
    struct SharedContext *older;
} SharedContext;

// An attribute of the grid's communicator, so it ends with the grid however BLACS reuses numbers.
typedef struct {
    SharedContext *shared;
    const char *refusal; // why the grid cannot have one
    bool by_rows;
    double terms; // for each rank, in the calls before it had one
} BlacsGrid;

// The lock guards the list. It is never held while another rank is waited for.
static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static SharedContext *newest;
static atomic_int grids_served;
static int grid_key = MPI_KEYVAL_INVALID, thread_level;

// MPI may hold a lock of its own while it calls this, so it takes none.
static int forget_grid(MPI_Comm comm, int key, void *attribute, void *unused)
{
    BlacsGrid *grid = attribute;
    (void)comm, (void)key, (void)unused;
    if (grid->shared) {
        grid->shared->grids--;
        if (--grids_served == 0)
            engines_trim(UNUSED_BYTES_KEPT);
    }
    free(grid);
    return MPI_SUCCESS;
}

static void start(void)
{
    mpi_note(MPI_Comm_create_keyval(MPI_COMM_NULL_COPY_FN, forget_grid, &grid_key, NULL));
    mpi_note(MPI_Query_thread(&thread_level));
}

static BlacsGrid *grid_of(MPI_Comm comm)
{
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    BlacsGrid *grid;
    int known;
    pthread_once(&once, start);
    mpi_require(MPI_Comm_get_attr(comm, grid_key, &grid, &known));
    if (!known)
        mpi_require((grid = calloc(1, sizeof *grid)) ? MPI_Comm_set_attr(comm, grid_key, grid)
                                                     : MPI_ERR_NO_MEM);
    return grid;
}

// A context serves one call at a time, so where threads may call at once, no two grids share one.
static bool grids_share_contexts(void)
{
    return thread_level != MPI_THREAD_MULTIPLE;
}

// Returns the newest context on these ranks that can take another grid, and counts the grid in.
// Ends the oldest of those that no grid uses.
static SharedContext *claim_and_prune(MPI_Group ranks)
{
    SharedContext *found = NULL;
    int unused = 0, likeness = MPI_UNEQUAL;
    pthread_mutex_lock(&lock);
    for (SharedContext **link = &newest, *shared; (shared = *link);) {
        if (!found && (shared->grids == 0 || grids_share_contexts()) &&
            mpi_note(MPI_Group_compare(ranks, shared->ranks, &likeness)) && likeness == MPI_IDENT) {
            found = shared;
            found->grids++;
        }
        if (shared == found || shared->grids > 0 || ++unused <= UNUSED_CONTEXTS_KEPT) {
            link = &shared->older;
            continue;
        }
        *link = shared->older;
        gridmul_destroy(shared->context);
        mpi_note(MPI_Group_free(&shared->ranks));
        free(shared);
    }
    pthread_mutex_unlock(&lock);
    return found;
}

static SharedContext *create_context(MPI_Comm comm, const Request *request)
{
    SharedContext *shared = calloc(1, sizeof *shared);
    if (context_create(comm, request->grid.rows, request->grid.cols, 1, false,
                       shared ? &shared->context : NULL) != GRIDMUL_SUCCESS ||
        !shared) {
        free(shared);
        return NULL;
    }
    Options *options = &shared->context->options;
    options->verify = request->settings.verify;
    options->rank_memory = request->settings.memory > 0 ? request->settings.memory : AUTO;
    // ScaLAPACK does better than a product that is cut up to fit in memory.
    options->slabs = OFF;
    mpi_require(MPI_Comm_group(comm, &shared->ranks));
    shared->grids = 1;
    pthread_mutex_lock(&lock);
    shared->older = newest;
    newest = shared;
    pthread_mutex_unlock(&lock);
    return shared;
}

static void adopt(BlacsGrid *grid, MPI_Comm comm, const Request *request)
{
    enum {
        NOT_BY_ROWS,
        NOT_BY_COLS,
        SETTINGS,
        NEGATED_SETTINGS,
        WORLD,
        NEGATED_WORLD,
        CROWDED,
        COUNT
    };
    MPI_Group ranks;
    int rank;
    mpi_require(MPI_Comm_rank(comm, &rank));
    mpi_require(MPI_Comm_group(comm, &ranks));
    SharedContext *shared = claim_and_prune(ranks);
    mpi_require(MPI_Group_free(&ranks));
    int64_t world = shared ? shared->context->world.id : 0;
    int64_t settings =
        (int64_t)(key_of_words(0, &request->settings, sizeof request->settings) >> 2);
    int64_t most[COUNT] = {rank != request->grid.row * request->grid.cols + request->grid.col,
                           rank != request->grid.col * request->grid.rows + request->grid.row,
                           settings,
                           -settings,
                           world,
                           -world,
                           !grids_share_contexts() && grids_served >= MOST_UNSHARED_CONTEXTS};
    meet(comm, request->name, most, COUNT);
    grid->by_rows = !most[NOT_BY_ROWS];
    if (most[SETTINGS] != -most[NEGATED_SETTINGS]) {
        static bool warned;
        if (rank == 0 && !warned)
            fputs("gridmul: warning: GRIDMUL_PGEMM or another of its variables differs between "
                  "ranks, so ScaLAPACK runs their calls\n",
                  stderr);
        warned = true;
        grid->refusal = "settings differ between ranks";
    } else if (most[NOT_BY_ROWS] && most[NOT_BY_COLS]) {
        grid->refusal = ANOTHER_MPI;
    } else {
        // Each rank ends unused contexts by itself, so some may have lost one that others have.
        bool all_have_it = world != 0 && most[WORLD] == -most[NEGATED_WORLD];
        grid->shared = all_have_it ? shared : most[CROWDED] ? NULL : create_context(comm, request);
        grid->refusal = grid->shared ? NULL : NO_ROOM;
    }
    if (shared && shared != grid->shared)
        shared->grids--;
    grids_served += grid->shared != NULL;
}

// For the profiler, which watches one thread.
static gridmul_context *imagined_context(int ranks)
{
    static gridmul_context *context;
    if (context && context->world.size == ranks)
        return context;
    free(context);
    context = calloc(1, sizeof *context);
    traps_hold();
    for (ElementType type = 0; type < ELEMENT_TYPES && context; type++) {
        Machine machine = survey_alone(type, ranks);
        context_imagine(context, &machine, type);
    }
    traps_restore();
    return context;
}

gridmul_context *grid_context(Request *request, const char **reason)
{
    MPI_Comm comm = MPI_Comm_f2c(request->comm);
    BlacsGrid *grid = grid_of(comm);
    if (!grid->shared && !grid->refusal) {
        double ranks = request->grid.rows * request->grid.cols;
        grid->terms += request_work(request) / ranks + routine_is_driver(request->routine) *
                                                           request->k * log2(ranks) *
                                                           TERMS_IN_A_MESSAGE;
        *reason = "too little work on its grid so far";
        if (request->may_decline && grid->terms < TERMS_WORTH_A_CONTEXT)
            return NULL;
        if (!request->only_watches)
            adopt(grid, comm, request);
    }
    gridmul_context *context = request->only_watches
                                   ? imagined_context(request->grid.rows * request->grid.cols)
                               : grid->shared ? grid->shared->context
                                              : NULL;
    *reason = grid->refusal ? grid->refusal : NO_ROOM;
    if (!context)
        return NULL;
    // Ranks that are numbered row by row are, to the library, a grid with its dimensions swapped.
    context_set_grid(context, grid->by_rows ? request->grid.cols : request->grid.rows,
                     grid->by_rows ? request->grid.rows : request->grid.cols, 1);
    request->a.dealing = request->b.dealing = request->c.dealing = grid->by_rows * GRIDMUL_SWAPPED;
    return context;
}
