// This rank's calls, by routine and by the stack that they came from. Use it under the lock.
#ifndef INSTRUMENT_PROFILE_SITES_H
#define INSTRUMENT_PROFILE_SITES_H

#include <jansson.h>
#include <stdbool.h>

#include "instrument/code/stacks.h"
#include "instrument/profile/routine.h"

typedef struct {
    const Callee *routine;
    int64_t calls, bytes;
    double seconds;
    double wait_seconds; // for ranks that had not arrived
    double late_seconds; // while others waited for this rank
    Stack stack;
} CallSite;

// The number of the site of a call that will return to `caller`, which may be NULL.
int sites_find(const Callee *routine, const void *caller);
CallSite *site_numbered(int number);
void sites_add(int number, int64_t bytes, double seconds);

// The addresses of the calls, as hexadecimal words.
json_t *site_addresses(const CallSite *site);
// Adds `sites` and `system_sites`, longest first.
void sites_describe(json_t *rank, bool with_waits);

#endif
