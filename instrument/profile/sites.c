#include "instrument/profile/sites.h"

#include <math.h>
#include <string.h>

#include "instrument/base/json.h"
#include "instrument/base/text.h"
#include "instrument/profile/ledger.h"
#include "instrument/region.h"

// Past the first limit a site has one frame, and past the second none.
enum { WITH_CALLERS = 4096, WITH_PLACE = 6144, CAPACITY = 8192 };

static CallSite sites[CAPACITY];
static uint16_t index_table[2 * CAPACITY];
static int site_count;

static int number_of(const void *routine, const Stack *stack)
{
    size_t bytes = (size_t)stack->depth * sizeof *stack->returns;
    uint64_t place = key_mix(0, (uintptr_t)routine);
    for (int level = 0; level < stack->depth; level++)
        place = key_mix(place, stack->returns[level]);
    for (; index_table[place %= COUNT_OF(index_table)]; place++) {
        const CallSite *site = &sites[index_table[place] - 1];
        if (site->routine == routine && site->stack.depth == stack->depth &&
            memcmp(site->stack.returns, stack->returns, bytes) == 0)
            return index_table[place] - 1;
    }
    int allowed = site_count < WITH_CALLERS ? STACK_DEPTH : site_count < WITH_PLACE;
    if (stack->depth > allowed) {
        ledger.dropped |= DROPPED_CALLERS;
        return number_of(routine, &(Stack){stack->depth > 1, {stack->returns[0]}});
    }
    sites[site_count] = (CallSite){routine, .stack = *stack};
    index_table[place] = (uint16_t)++site_count;
    return site_count - 1;
}

int sites_find(const Callee *routine, const void *caller)
{
    static const Stack NOWHERE;
    return caller && ledger.locating ? stacks_recognise(routine, (uintptr_t)caller, number_of)
                                     : number_of(routine, &NOWHERE);
}

CallSite *site_numbered(int number)
{
    return &sites[number];
}

void sites_add(int number, int64_t bytes, double seconds)
{
    sites[number].calls++;
    sites[number].bytes += bytes;
    sites[number].seconds += seconds;
}

json_t *site_addresses(const CallSite *site)
{
    char text[17 * STACK_DEPTH + 1] = "";
    // A return address may already belong to the next line.
    for (int level = 0; level < site->stack.depth; level++)
        text_append(text, sizeof text, "%llx ", (unsigned long long)site->stack.returns[level] - 1);
    return json_string(text);
}

void sites_describe(json_t *rank, bool with_waits)
{
    json_t *lists[] = {member_array(rank, "sites"), member_array(rank, "system_sites")};
    for (const CallSite *site = sites; site < sites + site_count; site++) {
        bool system = site->routine->kind == KIND_SYSTEM;
        if (site->calls == 0)
            continue;
        json_t *item = append_object(lists[system]);
        put_text(item, "call", site->routine->name);
        put(item, "addresses", site_addresses(site));
        put_count(item, "calls", site->calls);
        put_count(item, "bytes", site->bytes);
        put_figure(item, "seconds", site->seconds);
        if (system)
            put_figure(item, "late_seconds", site->late_seconds);
        else
            put_figure(item, "wait_seconds",
                       with_waits ? fmin(site->seconds, site->wait_seconds) : NAN);
    }
    sort_by_figure(lists[0], "seconds", true);
    sort_by_figure(lists[1], "seconds", true);
}
