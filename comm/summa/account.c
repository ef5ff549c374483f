#include "comm/summa/account.h"

#include <math.h>

static const char *const PANEL_NAMES[2] = {"panel of A", "panel of B"};

Account account_begin(Observer observer)
{
    return (Account){.observer = observer, .sum_seconds = NAN};
}

void account_product(Account *account, Engine *engine, int64_t step, double begin)
{
    StepTiming *timing = &account->open[step % MAX_SLOTS];
    double end = clock_now();
    timing->gemm_seconds += end - begin;
    timeline_step("local gemm", step, begin, end);
    for (int operand = OPERAND_A; operand <= OPERAND_B; operand++) {
        double *packing = &engine->product.pack_seconds[operand];
        if (!engine->streams[operand].travels) {
            timing->panel_seconds[operand] += *packing;
            timing->gemm_seconds -= *packing;
        }
        *packing = 0;
    }
}

void account_step(Account *account, const Engine *engine, int64_t step, const PanelTiming panels[2])
{
    StepTiming *timing = &account->open[step % MAX_SLOTS], *total = &account->total;
    Range range = panel_range(&engine->streams[OPERAND_A].ring.shape, step);
    for (int operand = OPERAND_A; operand <= OPERAND_B; operand++) {
        PanelTiming panel = panels[operand];
        if (engine->streams[operand].travels) {
            timing->panel_seconds[operand] = panel.end - panel.begin;
            timing->blocked_seconds[operand] = fmin(panel.blocked, panel.end - panel.begin);
            timeline_transfer(PANEL_NAMES[operand], step, panel.begin, panel.end);
        } else {
            // BLIS's public gemm does not say how long it packed.
            if (!engine->plan.packed)
                timing->panel_seconds[operand] = NAN;
            timing->blocked_seconds[operand] = timing->panel_seconds[operand];
        }
        total->panel_seconds[operand] += timing->panel_seconds[operand];
        total->blocked_seconds[operand] += timing->blocked_seconds[operand];
    }
    timing->depth = range.end - range.first;
    total->depth += timing->depth;
    total->gemm_seconds += timing->gemm_seconds;
    if (account->observer.step_done)
        account->observer.step_done(account->observer.context, timing);
    *timing = (StepTiming){0};
}

void account_end(Account *account, const Engine *engine, double sum_begin)
{
    for (int operand = OPERAND_A; operand <= OPERAND_B; operand++) {
        account->mpi_bytes += engine->streams[operand].mpi_bytes;
        account->shared_bytes += engine->streams[operand].shared_bytes;
    }
    if (engine->plan.layout.layers == 1)
        return;
    account->mpi_bytes += engine->sum.sent_bytes;
    double end = clock_now();
    account->sum_seconds =
        (isnan(account->sum_seconds) ? 0 : account->sum_seconds) + end - sum_begin;
    timeline_step("sum of layers", 0, sum_begin, end);
}
