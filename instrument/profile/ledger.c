#include "instrument/profile/ledger.h"

#include <sched.h>
#include <stdatomic.h>

Ledger ledger = {.region_count = 1, .regions = {{.name = "main", .entries = 1}}};

static atomic_flag lock = ATOMIC_FLAG_INIT;
static FAST_THREAD_LOCAL volatile bool wanted_here;

bool ledger_try_lock(void)
{
    wanted_here = true;
    return !atomic_flag_test_and_set_explicit(&lock, memory_order_acquire);
}

void ledger_lock(void)
{
    while (!ledger_try_lock())
        sched_yield();
}

bool ledger_may_lock(void)
{
    return !wanted_here;
}

void ledger_unlock(void)
{
    atomic_flag_clear_explicit(&lock, memory_order_release);
    wanted_here = false;
}
