#include "instrument/pmpi/call.h"

#include <stdlib.h>

#include "instrument/profile/events.h"
#include "instrument/profile/sites.h"
#include "instrument/profile/timekeeping.h"

bool arguments_are_trusted = true;

void call_start(MpiCall *call, const void *caller, Partner partner)
{
    call->site = sites_find(call->routine, caller);
    call->begin = ledger_enter_mpi();
    whereabouts_enter(call->site, call->begin, partner, call->watched, call->watched_count);
    ledger_unlock();
    *call->error = call->kept_error;
}

void call_stop(MpiCall *call)
{
    call->kept_error = *call->error;
    ledger_lock();
    ledger.site = call->site;
    call->end = ledger_leave_mpi();
}

void call_record(MpiCall *call)
{
    events_add(call->routine, call->bytes, call->begin, call->end);
    whereabouts_leave(call->end);
    ledger_unlock();
    if (call->heap)
        free(call->heap);
    *call->error = call->kept_error;
}
