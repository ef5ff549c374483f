#include "comm/scalapack/dispatch.h"

#include <dlfcn.h>
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>

#include "comm/scalapack/descriptors.h"
#include "instrument/machine/launcher.h"
#include "instrument/tally/tally.h"
#include "kernels/matrix/element.h"

static PgemmSettings settings;
static Host host;
static Handler _Atomic handler;
static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
// Set during a call that was forwarded because of its matrices, or because gridmul would not win.
// ScaLAPACK then runs the calls that it makes in turn too, so the result and the time are its own.
static _Thread_local const char *outer_reason;

static const char INVALID[] = "invalid, replicated, or 8-byte integers";

bool dispatch_is_bypassed(void)
{
    return outer_reason;
}

void dispatch_learn(Entry *entry, const char *symbol, const void *caller)
{
    static bool started;
    Status status = {0};
    pthread_mutex_lock(&lock);
    if (!started && pgemm_settings_read(&settings, &status))
        host = host_find(caller);
    // gridmul accelerate has said this already, before the job.
    if (!started && host.gridinfo && !host.has_our_mpi && settings.mode != PGEMM_OFF &&
        launcher_rank() == 0 && !getenv(PGEMM_PRINT_VARIABLE))
        fputs("gridmul: warning: nothing will be accelerated, since the drop-in was built for "
              "another family of MPI. "
              "Build it with the program's: make MPICC=...\n",
              stderr);
    started = true;
    entry->scalapack = host_routine(&host, symbol);
    if (settings.mode != PGEMM_ALWAYS && !settings.verify && !tally_is_wanted())
        entry->for_small_calls = entry->scalapack;
    entry->is_known = true;
    pthread_mutex_unlock(&lock);
    if (status.code != 0)
        exit(launcher_report_once(&status));
}

// Returns why the call must be forwarded, or NULL once it is done.
static const char *try_gridmul(const Entry *entry, const FortranCall *call, double least_terms,
                               Forward forward, Request *request)
{
    bool valid = request_describe(call, request);
    request->settings = settings;
    request->can_forward = entry->scalapack;
    request->may_decline = settings.mode == PGEMM_AUTO && !settings.verify && request->can_forward;
    if (settings.mode == PGEMM_OFF)
        return "GRIDMUL_PGEMM is off";
    if (settings.skipped >> call->function & 1)
        return "in GRIDMUL_PGEMM_SKIP";
    if (outer_reason)
        return outer_reason;
    if (request->may_decline && request->terms < least_terms)
        return TOO_SMALL;
    if (!host.has_our_mpi || !host.gridinfo || !host.get)
        return ANOTHER_MPI;
    if (!valid || host.has_wide_integers || !host_locate(&host, request))
        return INVALID;
    if (!request_fits_grid(&host, call, request))
        return INVALID;
    // A rank that forwarded alone would leave the others waiting, so a failure ends the job.
    if (handler == NULL)
        handler = host_open_core();
    if (handler == NULL) {
        fprintf(stderr,
                ERROR_PREFIX "cannot load " PGEMM_CORE_LIBRARY
                             ": %s; set GRIDMUL_PGEMM=off to run without it\n",
                dlerror());
        exit(EXIT_MACHINE);
    }
    // The question about workspace takes messages, which a call that is forwarded must not pay for.
    request->only_chooses = call->lwork && request->may_decline;
    const char *reason = request->only_chooses ? handler(request) : NULL;
    if (reason)
        return reason;
    request->may_decline &= !request->only_chooses;
    request->only_chooses = false;
    if (call->lwork && !workspace_suffices(call, request, entry->scalapack, forward)) {
        // The question has drawn the error that the call itself would.
        request->is_answered = *call->info != 0;
        if (request->is_answered)
            return INVALID;
        request->is_refused = true;
    }
    return handler(request);
}

void dispatch(const Entry *entry, const FortranCall *call, double least_terms, Forward forward)
{
    Request request;
    Timing timing;
    if (workspace_is_query(call)) {
        forward(dispatch_scalapack(entry, call->name, "it asks for workspace"), call);
        return;
    }
    if (tally_is_wanted())
        tally_begin(&timing, call->name, routine_is_driver(call->routine));
    const char *reason = try_gridmul(entry, call, least_terms, forward, &request);
    if (reason && !request.is_answered) {
        const char *before = outer_reason;
        outer_reason = request.binds_inner_calls ? reason : before;
        forward(dispatch_scalapack(entry, call->name, reason), call);
        outer_reason = before;
    }
    if (!reason && call->info)
        *call->info = request.info;
    if (!reason && call->scale)
        real_store(call->scale, 0, call_is_single(call), 1);
    if (!tally_is_wanted())
        return;
    const Arguments *given = &request.arguments;
    bool has_flops = !(ROUTINES[call->routine].takes & (IS_MOVE | FLOPS_ARE_A_BOUND));
    tally_end(&timing,
              &(Shape){call->name, reason, given->transa, given->transb, given->side, given->uplo,
                       request.m, request.n, request.k},
              has_flops * (call->type >= GRIDMUL_COMPLEX64 ? 8 : 2) * request.terms);
}
