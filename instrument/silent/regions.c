// The libraries take this in place of the profiler's ledger, which is one for a whole process.
#include "instrument/region.h"

void parallel_begin(void)
{
}

void parallel_work(const char *name, int thread, double begin, double end)
{
    (void)name, (void)thread, (void)begin, (void)end;
}

void parallel_end(void)
{
}

void timeline_step(const char *name, int64_t step, double begin, double end)
{
    (void)name, (void)step, (void)begin, (void)end;
}

void timeline_transfer(const char *name, int64_t step, double begin, double end)
{
    (void)name, (void)step, (void)begin, (void)end;
}

void polling_begin(void)
{
}

void polling_end(uint64_t awaited)
{
    (void)awaited;
}

void shared_handover(uint64_t key)
{
    (void)key;
}

void shared_traffic(int world_rank, int64_t bytes)
{
    (void)world_rank, (void)bytes;
}
