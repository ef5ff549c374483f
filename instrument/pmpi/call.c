#include "instrument/pmpi/call.h"

#include <dlfcn.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "instrument/base/status.h"
#include "instrument/base/text.h"
#include "instrument/profile/events.h"
#include "instrument/profile/timekeeping.h"

FAST_THREAD_LOCAL CallInProgress call_in_progress;

AnyFunction next_definition(const char *name)
{
    void *address = dlsym(RTLD_NEXT, name);
    AnyFunction function;
    memcpy(&function, &address, sizeof function);
    return function;
}

static void *library_defining(const char *name)
{
    Dl_info place;
    return dladdr(dlsym(RTLD_NEXT, name), &place) ? place.dli_fbase : NULL;
}

void find_next_function(CallSite *site)
{
    AnyFunction profiled = next_definition(label("P%s", site->name).text);
    if (!profiled) {
        fprintf(stderr, "gridmul: error: the MPI library has no P%s; link it dynamically\n",
                site->name);
        _exit(EXIT_MACHINE);
    }
    void *definer = library_defining(site->name);
    bool another_tool = definer && definer != library_defining("PMPI_Get_version");
    site->next[ENTRY_MPI] = another_tool ? next_definition(site->name) : profiled;
    site->next[ENTRY_PMPI] = profiled;
}

void call_start(Call *call)
{
    call->begin = ledger_enter_mpi();
}

void call_stop(Call *call)
{
    call->end = ledger_leave_mpi();
}

void call_record(Call *call)
{
    events_add(call->site, call->bytes, call->begin, call->end);
    ledger_unlock();
    if (call->heap)
        free(call->heap);
}
