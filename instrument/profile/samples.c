#include "instrument/profile/samples.h"

#include <math.h>
#include <stdatomic.h>
#include <stdlib.h>

#include "instrument/base/json.h"
#include "instrument/profile/ledger.h"
#include "instrument/profile/sites.h"
#include "instrument/region.h"

enum { PLACES = 1 << 14, CALLERS = 1 << 11, MOST_PROBES = 64, DIARY_ENTRIES = 1 << 14 };

// Place 0 takes what does not fit.
static struct {
    _Atomic uintptr_t address;
    _Atomic int64_t microseconds, serial_microseconds;
    double late_seconds;
} places[PLACES];

static struct {
    uintptr_t address, caller;
    int64_t count;
} callers[CALLERS];

typedef struct {
    double begin, end, seconds;
    double *late_seconds; // of the place or the site that it stands for
} DiaryEntry;

static DiaryEntry diary[DIARY_ENTRIES];
static int diary_length;
static double grain_seconds;

// Within the grain, one of two entries stands for both, with a chance in proportion to its time.
static void append_to_diary(DiaryEntry entry)
{
    static uint64_t chance;
    DiaryEntry *last = &diary[diary_length > 0 ? diary_length - 1 : 0];
    if (diary_length == 0 || entry.end - last->begin > grain_seconds) {
        diary[diary_length++] = entry;
        return;
    }
    last->end = entry.end;
    last->seconds += entry.seconds;
    chance = key_mix(chance, 1);
    if ((double)(chance >> 11) * 0x1p-53 * last->seconds < entry.seconds)
        last->late_seconds = entry.late_seconds;
}

static void note_in_diary(double *late_seconds, double begin, double end)
{
    if (diary_length == DIARY_ENTRIES) {
        grain_seconds = 8 * (end - ledger.begin) / DIARY_ENTRIES;
        diary_length = 0;
        for (int i = 0; i < DIARY_ENTRIES; i++)
            append_to_diary(diary[i]);
    }
    if (diary_length < DIARY_ENTRIES)
        append_to_diary((DiaryEntry){begin, end, end - begin, late_seconds});
}

static size_t place_of(uintptr_t address)
{
    for (uint64_t probe = 0, home = key_mix(0, address); probe < MOST_PROBES; probe++) {
        size_t place = 1 + (home + probe) % (PLACES - 1);
        uintptr_t holder = 0;
        if (atomic_compare_exchange_strong(&places[place].address, &holder, address) ||
            holder == address)
            return place;
    }
    return 0;
}

void samples_add(uintptr_t address, double seconds, bool main_thread, bool serial)
{
    size_t place = place_of(address);
    int64_t microseconds = (int64_t)(1e6 * seconds + 0.5);
    double now = clock_now();
    places[place].microseconds += microseconds;
    places[place].serial_microseconds += serial ? microseconds : 0;
    if (main_thread)
        note_in_diary(&places[place].late_seconds, now - seconds, now);
}

void samples_add_caller(uintptr_t address, uintptr_t caller)
{
    enum { NEAR_BITS = 6 };
    for (uint64_t probe = 0, home = key_mix(caller, address >> NEAR_BITS); probe < MOST_PROBES;
         probe++) {
        size_t place = (home + probe) % CALLERS;
        if (callers[place].count == 0) {
            callers[place].address = address;
            callers[place].caller = caller;
        }
        if (callers[place].caller == caller &&
            (callers[place].address ^ address) >> NEAR_BITS == 0) {
            callers[place].count++;
            return;
        }
    }
}

void samples_add_system_call(int site, double begin, double end)
{
    note_in_diary(&site_numbered(site)->late_seconds, begin, end);
}

static int by_begin(const void *left, const void *right)
{
    const Interval *a = left, *b = right;
    return (a->begin > b->begin) - (a->begin < b->begin);
}

void samples_charge_lateness(Interval *intervals, size_t count)
{
    const DiaryEntry *first = diary, *end = diary + diary_length;
    double charged_until = -INFINITY;
    qsort(intervals, count, sizeof *intervals, by_begin);
    for (const Interval *late = intervals; late < intervals + count; late++) {
        double begin = fmax(late->begin, charged_until);
        charged_until = fmax(charged_until, late->end);
        while (first < end && first->end <= begin)
            first++;
        for (const DiaryEntry *entry = first; entry < end && entry->begin < late->end; entry++) {
            double overlap = fmin(entry->end, late->end) - fmax(entry->begin, begin);
            if (overlap > 0)
                *entry->late_seconds += entry->seconds * overlap / (entry->end - entry->begin);
        }
    }
}

void samples_describe(json_t *rank)
{
    json_t *list = member_array(rank, "samples"), *pairs = member_array(rank, "sample_callers");
    ledger.dropped |= places[0].microseconds > 0 ? DROPPED_SAMPLES : 0;
    for (size_t place = 0; place < PLACES; place++)
        if (places[place].microseconds > 0)
            json_array_append_new(list, json_pack("[Ifff]", (json_int_t)places[place].address,
                                                  1e-6 * (double)places[place].microseconds,
                                                  1e-6 * (double)places[place].serial_microseconds,
                                                  places[place].late_seconds));
    for (size_t place = 0; place < CALLERS; place++)
        if (callers[place].count > 0)
            json_array_append_new(pairs, json_pack("[III]", (json_int_t)callers[place].address,
                                                   (json_int_t)callers[place].caller,
                                                   (json_int_t)callers[place].count));
}
