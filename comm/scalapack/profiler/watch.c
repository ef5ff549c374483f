// Gives every call to ScaLAPACK, and meanwhile tells the profiler's samples what GRIDMUL_PGEMM=auto
// would have done with it. That needs no other rank.
#include <dlfcn.h>
#include <pthread.h>

#include "comm/scalapack/descriptors.h"
#include "comm/scalapack/dispatch.h"
#include "instrument/profile/libraries.h"

static Host host;
static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static bool has_drop_in;
// Set during a call that auto would take or decline. The calls that ScaLAPACK makes in turn share
// its fate.
static _Thread_local bool is_decided;

bool dispatch_is_bypassed(void)
{
    return is_decided;
}

void dispatch_learn(Entry *entry, const char *symbol, const void *caller)
{
    static bool started;
    pthread_mutex_lock(&lock);
    if (!started) {
        host = host_find(caller);
        has_drop_in = dlopen("libgridmul-pgemm.so", RTLD_LAZY | RTLD_NOLOAD);
    }
    started = true;
    entry->for_small_calls = entry->scalapack = host_routine(&host, symbol);
    entry->is_known = true;
    pthread_mutex_unlock(&lock);
    // The program must not find an error of these searches.
    dlerror();
}

static bool auto_would_take(const FortranCall *call, Request *request)
{
    static Handler handler;
    bool valid = request_describe(call, request);
    if (!valid || !host.has_our_mpi || !host.gridinfo || !host.get || host.has_wide_integers ||
        !host_locate(&host, request) || !request_fits_grid(&host, call, request))
        return false;
    request->can_forward = request->may_decline = request->only_chooses = request->only_watches =
        true;
    handler = handler ? handler : host_open_core();
    return handler && !handler(request);
}

void dispatch(const Entry *entry, const FortranCall *call, double least_terms, Forward forward)
{
    void *routine = dispatch_scalapack(entry, call->name, "the profiler only watches");
    Request request;
    (void)least_terms;
    if (has_drop_in || !libraries_samples_this_thread() || workspace_is_query(call)) {
        forward(routine, call);
        return;
    }
    bool is_taken = auto_would_take(call, &request);
    is_decided = is_taken || request.binds_inner_calls;
    libraries_foresee((Foresight){is_taken, (float)request.saving});
    forward(routine, call);
    libraries_foresee((Foresight){0});
    is_decided = false;
}
