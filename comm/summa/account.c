#include "comm/summa/account.h"

#include <math.h>

static const char *const PANEL_NAMES[2] = {"panel of A", "panel of B"};

void account_add(double *total, double seconds)
{
    *total = (isnan(*total) ? 0 : *total) + seconds;
}

void account_product(Account *account, Engine *engine, int64_t step, double begin)
{
    gridmul_step *timing = &account->open[step % MAX_SLOTS];
    double end = clock_now();
    timing->product_seconds += end - begin;
    timeline_step("local gemm", step, begin, end);
    for (int operand = OPERAND_A; operand <= OPERAND_B; operand++) {
        double *packing = &engine->product.pack_seconds[operand];
        if (!engine->broadcasts[operand].travels) {
            timing->panel_seconds[operand] += *packing;
            timing->product_seconds -= *packing;
        }
        *packing = 0;
    }
}

void account_step(Account *account, const Engine *engine, int64_t step, const PanelTiming panels[2])
{
    gridmul_step *timing = &account->open[step % MAX_SLOTS], *total = &account->total.steps;
    Range range = panel_range(&engine->broadcasts[OPERAND_A].ring.shape, step);
    for (int operand = OPERAND_A; operand <= OPERAND_B; operand++) {
        PanelTiming panel = panels[operand];
        if (engine->broadcasts[operand].travels) {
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
    total->product_seconds += timing->product_seconds;
    if (account->observer.step_done)
        account->observer.step_done(account->observer.data, timing);
    *timing = (gridmul_step){0};
}

void account_end(Account *account, const Engine *engine, double sum_begin)
{
    for (int operand = OPERAND_A; operand <= OPERAND_B; operand++) {
        account->total.network_bytes += engine->broadcasts[operand].mpi_bytes;
        account->total.shared_bytes += engine->broadcasts[operand].shared_bytes;
    }
    if (engine->plan.grid.layers.size == 1)
        return;
    account->total.network_bytes += engine->sum.sent_bytes;
    double end = clock_now();
    account_add(&account->total.sum_seconds, end - sum_begin);
    timeline_step("sum of layers", 0, sum_begin, end);
}
