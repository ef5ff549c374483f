// What the layers above tell the instrument. This is the only part that comm/ and kernels/ see.
#ifndef INSTRUMENT_REGION_H
#define INSTRUMENT_REGION_H

#include <stdint.h>

// Seconds on this node's monotonic clock.
double clock_now(void);

// Regions nest. Time and MPI calls go to the innermost one.
void region_enter(const char *name);
void region_leave(const char *name);

// A parallel region. The thread that starts it calls begin and end; every member reports its work.
void parallel_begin(void);
void parallel_work(const char *name, int thread, double begin, double end);
void parallel_end(void);

// Marks on the timeline. Names must outlive the run.
void timeline_step(const char *name, int64_t step, double begin, double end);
void timeline_transfer(const char *name, int64_t step, double begin, double end);

// A polling loop is communication from begin to end, including the gaps between its MPI calls.
// `awaited` is the key of the shared-memory handover that it waited for, or 0.
void polling_begin(void);
void polling_end(uint64_t awaited);

// This rank has done its part of the shared-memory handover `key`.
void shared_handover(uint64_t key);
// This rank put `bytes` where `world_rank` reads them.
void shared_traffic(int world_rank, int64_t bytes);

// Folds `value` into a key. Ranks that fold the same values get the same key.
static inline uint64_t key_mix(uint64_t key, uint64_t value)
{
    key = (key ^ (key >> 31) ^ value) * 0x9e3779b97f4a7c15U + 0x632be59bd9b4e019U;
    key = (key ^ (key >> 29)) * 0xbf58476d1ce4e5b9U;
    return key ^ (key >> 32);
}

#endif
