// Runs one of the program's calls through the library.
#include "comm/scalapack/request.h"

#include <stdio.h>
#include <unistd.h>

#include "comm/api/frame.h"
#include "comm/scalapack/core/choice.h"
#include "comm/scalapack/core/conventions.h"
#include "comm/scalapack/core/engines.h"
#include "comm/scalapack/core/grids.h"
#include "comm/scalapack/core/two_grids.h"

static void stop_the_job(const Request *request, const Status *status, bool speaks)
{
    enum { SECONDS_FOR_THE_SPEAKER = 10 };
    // When several ranks abort at once, the launcher may report another exit code.
    if (!speaks)
        sleep(SECONDS_FOR_THE_SPEAKER);
    fprintf(stderr, ERROR_PREFIX "%s with m = %d, n = %d and k = %d: %s\n", request->name,
            request->m, request->n, request->k, status->message);
    // Lets the launcher forward the message before it kills its own forwarding processes.
    usleep(200000);
    MPI_Abort(MPI_Comm_f2c(request->comm), status->code);
    _exit(status->code);
}

typedef struct {
    Request *request;
    gridmul_context *context;
    const char *reason;
    OtherGrid grids[2];
} Lookup;

// On a grid of one rank ScaLAPACK sends no messages, so programs call it from any thread, whatever
// MPI allows. Setting a grid up does use MPI.
static bool may_call_mpi(const Request *request)
{
    int level, is_main;
    if (request->grid.rows * request->grid.cols > 1 || !request->can_forward)
        return true;
    mpi_require(MPI_Query_thread(&level));
    mpi_require(MPI_Is_thread_main(&is_main));
    return is_main || level == MPI_THREAD_MULTIPLE;
}

static void look_up(void *data)
{
    Lookup *lookup = data;
    int running;
    mpi_require(MPI_Initialized(&running));
    Request *request = lookup->request;
    if (running && !may_call_mpi(request)) {
        lookup->reason = "called on a thread that may not use MPI";
        return;
    }
    gridmul_context *context = running ? grid_context(request, &lookup->reason) : NULL;
    if (!context)
        return;
    request->binds_inner_calls = request->may_decline && !choice_is_gridmul(context, request);
    if (request->binds_inner_calls)
        lookup->reason = TOO_SMALL;
    else if (request->function == FUNCTION_gemr2d && !request->only_watches &&
             !two_grids_agree(&context->world, request, lookup->grids))
        lookup->reason = "invalid";
    else
        lookup->context = context;
}

const char *gridmul_pgemm_handle(Request *request)
{
    Lookup lookup = {request, .reason = ANOTHER_MPI};
    bool is_first = request->grid.row == 0 && request->grid.col == 0;
    Status status;
    status_clear(&status);
    request_point_at(request, &request->arguments, &request->a, &request->b, &request->c);
    request->arguments.adapter = &SCALAPACK_CONVENTIONS;
    request->arguments.adapter_data = request;
    if (!failure_guard(MPI_COMM_NULL, look_up, &lookup, &status))
        stop_the_job(request, &status, is_first);
    if (!lookup.context || request->only_chooses)
        return lookup.context ? NULL : lookup.reason;
    // No matrix has blocks of 0 rows, so the call then fails on every rank, before it does
    // anything.
    request->c.block_rows *= !request->is_refused;
    if (!(lookup.context->engine = engines_take())) {
        status_set(&status, EXIT_MACHINE, "out of memory");
        stop_the_job(request, &status, true);
    }
    int code = call_routine(lookup.context, request->routine, &request->arguments);
    engines_give_back(lookup.context->engine);
    // When MPI fails in the middle of a call, the output is partly written and cannot be forwarded.
    if (code == GRIDMUL_WRONG_RESULT || lookup.context->mpi_failed)
        stop_the_job(request, &lookup.context->status, is_first);
    request->info = (int)lookup.context->info;
    request->binds_inner_calls = code != GRIDMUL_SUCCESS && lookup.context->hazard != HAZARD_NONE;
    if (request->binds_inner_calls)
        return hazard_text(lookup.context->hazard);
    return code == GRIDMUL_BAD_ARGUMENT     ? "invalid"
           : code == GRIDMUL_MACHINE_FAILED ? "over the memory limit"
                                            : NULL;
}
