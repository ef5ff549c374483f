// Fetches strided memory into cache a little at a time, between calls of the micro-kernel. A core
// can wait for only so many lines at once, so a burst would stall it as long as the loads would.
#ifndef KERNELS_MICRO_PREFETCH_H
#define KERNELS_MICRO_PREFETCH_H

#include "kernels/matrix/integers.h"
#include "kernels/matrix/panel.h"

// Every call has loops of the same length, which the branch predictor learns.
typedef struct {
    const char *data;
    int64_t runs, run_bytes, run_step, runs_per_call;
} Prefetch;

// Plans to fetch some rows of `panel` over `calls` calls.
static inline Prefetch prefetch_plan(const Panel *panel, int64_t row, int64_t rows, int64_t calls)
{
    const View *view = &panel->view;
    const Slivers *slivers = &panel->slivers;
    rows = min64(rows, view->rows - row);
    if (rows <= 0 || view->cols == 0 || calls == 0)
        return (Prefetch){0};
    if (slivers->data) {
        int64_t bytes =
            (rows - 1) / slivers->width * slivers->sliver_step + view->cols * slivers->column_step;
        int64_t run = round_up(ceil_div(bytes, calls), CACHE_LINE);
        return (Prefetch){slivers_from(*slivers, row, 0).data, calls, run, run, 1};
    }
    bool by_columns = view->row_stride == 1;
    int64_t size = ELEMENTS[view->type].size, runs = by_columns ? view->cols : rows;
    return (Prefetch){view_at(*view, row, 0), runs, (by_columns ? rows : view->cols) * size,
                      (by_columns ? view->col_stride : view->row_stride) * size,
                      ceil_div(runs, calls)};
}

static inline void prefetch_advance(Prefetch *plan)
{
    if (plan->runs <= 0)
        return;
    for (int64_t run = 0; run < plan->runs_per_call; run++, plan->data += plan->run_step)
#pragma GCC unroll 4
        for (int64_t offset = 0; offset < plan->run_bytes; offset += CACHE_LINE)
            __builtin_prefetch(plan->data + offset, 0, 2);
    plan->runs -= plan->runs_per_call;
}

// A call's share of a prefetch, in steps so small that a kernel's innermost loop hides them.
typedef struct {
    const char *next;
    int64_t stride;
} Trickle;

// The bytes between a trickle's addresses if it has `steps` for each call. 0 if that is too few.
static inline int64_t trickle_stride(const Prefetch *plan, int64_t steps)
{
    bool suits =
        plan->runs > 0 && plan->runs_per_call == 1 && plan->run_bytes <= steps * CACHE_LINE;
    return suits ? ceil_div(plan->run_bytes, steps) : 0;
}

// Replaces prefetch_advance, or calls it if the stride is 0. A trickle with nothing to fetch stays
// at the address `cached`.
static inline Trickle trickle_start(Prefetch *plan, int64_t stride, const char *cached)
{
    if (stride == 0 || plan->runs <= 0) {
        prefetch_advance(plan);
        return (Trickle){cached, 0};
    }
    plan->runs--;
    plan->data += plan->run_step;
    return (Trickle){plan->data - plan->run_step, stride};
}

static inline void trickle_advance(Trickle *trickle)
{
    __builtin_prefetch(trickle->next, 0, 2);
    trickle->next += trickle->stride;
}

#endif
