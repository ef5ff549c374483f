// Runs one of the program's calls through the library.
#include "comm/scalapack/request.h"

#include <stdio.h>
#include <unistd.h>

#include "comm/api/routines.h"
#include "comm/scalapack/core/grids.h"

#define LIBRARY_ROUTINE(name, NAME, ...) &(NAME),
static const Routine *const ROUTINES[] = {ROUTINE_TABLE(LIBRARY_ROUTINE)};

static const double LEAST_TERMS_BETWEEN_NODES = 3 << 20;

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
} Lookup;

static void look_up(void *data)
{
    Lookup *lookup = data;
    int running;
    mpi_require(MPI_Initialized(&running));
    if (running)
        lookup->context = grid_context(lookup->request, &lookup->reason);
}

const char *gridmul_pgemm_handle(Request *request)
{
    Lookup lookup = {request, NULL, ANOTHER_MPI};
    bool is_first = request->row == 0 && request->col == 0;
    Status status;
    status_clear(&status);
    if (!failure_guard(MPI_COMM_NULL, look_up, &lookup, &status))
        stop_the_job(request, &status, is_first);
    if (!lookup.context)
        return lookup.reason;
    // The thresholds were measured within a node. Between nodes, agreeing on a call costs more.
    if (request->may_decline && lookup.context->world.nodes.count > 1 &&
        request->terms < LEAST_TERMS_BETWEEN_NODES * lookup.context->world.size)
        return "too small or thin";
    request->arguments.a = &request->a;
    request->arguments.b = &request->b;
    request->arguments.c = &request->c;
    int code = call_routine(lookup.context, ROUTINES[request->routine], &request->arguments);
    // When MPI fails in the middle of a call, the output is partly written and cannot be forwarded.
    if (code == GRIDMUL_WRONG_RESULT || lookup.context->mpi_failed)
        stop_the_job(request, &lookup.context->status, is_first);
    return code == GRIDMUL_SUCCESS        ? NULL
           : code == GRIDMUL_BAD_ARGUMENT ? "invalid"
                                          : "over the memory limit";
}
