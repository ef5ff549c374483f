// Times the planning of a run of shrinking updates for 1,024 ranks on 16 nodes, with no MPI. Prints
// the seconds of the first call, and the median and mean of the rest.
#include "comm/plan/cache.h"
#include "tests/bench/peer.h"

enum { SIDE = 32, BLOCK = 128, SIZE = 100000, CALLS = 500 };

int main(void)
{
    static PlanCache cache;
    double samples[CALLS], total = 0;
    Machine machine = machine_here(FLOAT64, &(Limits){0});
    machine.ranks = SIDE * SIDE;
    machine.ranks_per_node = 64;
    Problem problem = {FLOAT64,
                       .k = BLOCK,
                       .machine = &machine,
                       .has_layouts = true,
                       .memory = 1e11,
                       .settings = {AUTO, AUTO, AUTO, AUTO, AUTO, AUTO, AUTO, ON, AUTO, AUTO, 0},
                       .dims = {{SIDE, 1}, {SIDE, SIDE}, NO_DIM}};
    Distribution rows = distribution_cyclic(SIZE, (Cycle){BLOCK, 0}, problem.dims[0]), cols = rows;
    cols.fast = problem.dims[1];
    for (int64_t call = 0; call < CALLS; call++) {
        Range panel = {call * BLOCK, (call + 1) * BLOCK}, rest = {panel.end, SIZE};
        problem.m = problem.n = rest.end - rest.first;
        problem.layouts[OPERAND_A] =
            (Layout){distribution_within(rows, rest), distribution_within(cols, panel)};
        problem.layouts[OPERAND_B] =
            (Layout){distribution_within(rows, panel), distribution_within(cols, rest)};
        problem.layouts[OPERAND_C] =
            (Layout){distribution_within(rows, rest), distribution_within(cols, rest)};
        double begin = now();
        if (!cache_plan(&cache, &problem, &(uint64_t){1})->found)
            return 1;
        samples[call] = now() - begin;
        total += call > 0 ? samples[call] : 0;
    }
    printf("%.6f %.6f %.6f\n", samples[0], median(samples + 1, CALLS - 1), total / (CALLS - 1));
    return 0;
}
