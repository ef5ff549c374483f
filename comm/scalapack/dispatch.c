#include "comm/scalapack/dispatch.h"

#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>

#include "comm/scalapack/host.h"
#include "comm/scalapack/thresholds.h"
#include "instrument/machine/launcher.h"
#include "instrument/region.h"
#include "instrument/tally/tally.h"

static PgemmSettings settings;
static Host host;
static Handler _Atomic handler;
static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;

void dispatch_learn(Entry *entry, const char *symbol, const void *caller)
{
    static bool started;
    Status status = {0};
    pthread_mutex_lock(&lock);
    if (!started && pgemm_settings_read(&settings, &status))
        host = host_find(caller);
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
                               Request *request)
{
    bool valid = request_describe(call, request);
    request->settings = settings;
    request->may_decline = settings.mode == PGEMM_AUTO && !settings.verify && entry->scalapack;
    if (settings.mode == PGEMM_OFF)
        return "GRIDMUL_PGEMM is off";
    if (request->may_decline && call->terms < least_terms)
        return "too small or thin";
    if (!host.has_our_mpi || !host.gridinfo || !host.get)
        return ANOTHER_MPI;
    if (!valid || !host_locate(&host, request))
        return "invalid, replicated, or 8-byte integers";
    if (request->may_decline && !request_gains(request))
        return "too small or thin";
    if (!request_fits_grid(call, request))
        return "invalid, replicated, or 8-byte integers";
    if (!handler)
        handler = host_open_core();
    return handler(request);
}

void dispatch(const Entry *entry, const FortranCall *call, double least_terms, Forward forward)
{
    Request request;
    double begin = tally_is_wanted() ? clock_now() : 0;
    const char *reason = try_gridmul(entry, call, least_terms, &request);
    if (reason && !entry->scalapack) {
        fprintf(stderr,
                ERROR_PREFIX
                "a %s call cannot be handled (%s), and there is no shared ScaLAPACK to take it\n",
                call->name, reason);
        exit(EXIT_INPUT);
    }
    if (reason)
        forward(entry->scalapack, call);
    if (tally_is_wanted())
        tally_call((Shape){call->name, reason, request.arguments.transa, request.arguments.transb,
                           request.m, request.n, request.k},
                   (call->type >= GRIDMUL_COMPLEX64 ? 8 : 2) * call->terms, clock_now() - begin);
}
