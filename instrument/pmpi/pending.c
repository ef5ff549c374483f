#include "instrument/pmpi/pending.h"

#include <stdlib.h>

#include "instrument/base/memory.h"
#include "instrument/profile/ledger.h"

enum { FIRST_CAPACITY = 64, LARGEST_CAPACITY = 1 << 16 };

// Open addressing, at most half full.
static Pending *table;
static size_t capacity, used;

static size_t home_of(MPI_Request request)
{
    return (size_t)((uint64_t)(uintptr_t)request * 0x9e3779b97f4a7c15U >> 40) & (capacity - 1);
}

static Pending *place_of(MPI_Request request)
{
    size_t place = home_of(request);
    while (table[place].kind && table[place].request != request)
        place = (place + 1) & (capacity - 1);
    return &table[place];
}

static void grow(void)
{
    Pending *old = table;
    size_t old_capacity = capacity;
    capacity = capacity ? 2 * capacity : FIRST_CAPACITY;
    table = allocate(capacity, sizeof *table);
    for (size_t place = 0; place < old_capacity; place++)
        if (old[place].kind)
            *place_of(old[place].request) = old[place];
    free(old);
}

static void release(Pending *pending)
{
    if (pending->peers)
        peers_release(pending->peers);
    free(pending->bytes_by_peer);
}

Pending *pending_add(MPI_Request request, PendingKind kind)
{
    if (2 * used >= capacity) {
        if (capacity == LARGEST_CAPACITY) {
            ledger.dropped |= DROPPED_REQUESTS;
            return NULL;
        }
        grow();
    }
    Pending *pending = place_of(request);
    // MPI gives one handle to all sends that finish at once, so an earlier one may be here.
    if (pending->kind) {
        meetings_log(&pending->meeting);
        release(pending);
    } else {
        used++;
    }
    *pending = (Pending){.request = request, .kind = kind, .active = true};
    return pending;
}

Pending *pending_find(MPI_Request request)
{
    Pending *pending = used > 0 ? place_of(request) : NULL;
    return pending && pending->kind ? pending : NULL;
}

void pending_remove(Pending *pending)
{
    size_t gap = (size_t)(pending - table), mask = capacity - 1;
    release(pending);
    for (size_t next = (gap + 1) & mask; table[next].kind; next = (next + 1) & mask)
        if (((next - home_of(table[next].request)) & mask) >= ((next - gap) & mask)) {
            table[gap] = table[next];
            gap = next;
        }
    table[gap].kind = 0;
    used--;
}
