#include "instrument/profile/ledger.h"

#include <sched.h>
#include <stdatomic.h>

Ledger ledger = {.region_count = 1, .regions = {{.name = "main", .entries = 1}}};

static atomic_flag lock = ATOMIC_FLAG_INIT;

void ledger_lock(void)
{
    while (ledger.threaded && atomic_flag_test_and_set_explicit(&lock, memory_order_acquire))
        sched_yield();
}

void ledger_unlock(void)
{
    if (ledger.threaded)
        atomic_flag_clear_explicit(&lock, memory_order_release);
}
