#include "app/job/plan_record.h"

#include <math.h>

#include "app/job/movement.h"
#include "instrument/base/json.h"
#include "kernels/matrix/integers.h"

void plan_resolve_config(const RunPlan *run, const Machine *machine, Config *config)
{
    enum { MOST_STEPS_PRINTED = 16 };
    const Plan *plan = &run->summa;
    config->grid.rows = plan->grid.rows.size;
    config->grid.cols = plan->grid.cols.size;
    config->grid.layers = plan->grid.layers.size;
    config->grid.block = plan->grid.m_cycle.block;
    config->grid.kblock = plan->grid.k_cycles[OPERAND_A].block;
    config->grid.threads = machine->threads;
    config->summa.panel = plan->panel;
    config->summa.transport = plan->shared ? TRANSPORT_SHARED : TRANSPORT_MPI;
    config->summa.kernel = plan->packed ? KERNEL_PACKED : KERNEL_BLIS;
    config->summa.strassen = plan->strassen;
    config->run.sequential = run->sequential;
    config->run.memory = (int64_t)fmin(machine->node_memory, 0x1p62);
    if (config->output.steps == AUTO)
        config->output.steps =
            plan_steps(plan, (Position){0}) <= MOST_STEPS_PRINTED ? STEPS_ALL : STEPS_NONE;
    config->output.progress = config->output.progress != OFF;
}

void plan_add_warnings(const Config *config, const Machine *machine, const RunPlan *run,
                       json_t *warnings)
{
    const Plan *plan = &run->summa;
    const Grid *grid = &plan->grid;
    int64_t block = grid->m_cycle.block;
    int64_t working = min64(grid->rows.size, ceil_div(grid->m, block)) *
                      min64(grid->cols.size, ceil_div(grid->n, block)) *
                      min64(grid->layers.size, grid->k);
    if (!plan->idle && working < machine->ranks)
        append_text(warnings,
                    "%lld of %d ranks sit idle: with block %lld, a %lld x %lld result gives "
                    "them nothing; %s",
                    (long long)(machine->ranks - working), machine->ranks, (long long)block,
                    (long long)grid->m, (long long)grid->n,
                    block > 1 ? "lower grid.block or use fewer ranks"
                              : "use fewer ranks, or a count with more factors");
    if (!machine->has_microkernel && config->summa.kernel != KERNEL_BLIS)
        append_text(warnings, "the internals of this BLIS are unknown, and gridmul has no kernel "
                              "for this processor, so summa.kernel = blis is used; "
                              "build with BLIS 0.9 or 2.0 for the faster packed kernel");
    if (plan->strassen != config->summa.strassen)
        append_text(warnings, "summa.strassen needs the packed kernel, so arithmetic is classical");
    if (plan->packed && !machine->same_kernel_everywhere)
        append_text(warnings,
                    "ranks use different micro-kernels, so panels travel unpacked, and the "
                    "slowest nodes set the pace");
    if (!run->root_populates && run->root_gathers && machine->ranks > 1)
        append_text(warnings,
                    "a .mtx or HDF5 result is gathered whole on the root; name a .npy file to "
                    "write it in parallel");
}

json_t *plan_describe(const RunPlan *run, const Machine *machine)
{
    const Plan *plan = &run->summa;
    const Grid *grid = &plan->grid;
    json_t *figures = json_object();
    MemoryCost memory = plan_memory(run, machine);
    Movement movement = movement_of(plan, machine);
    LinkLoad load = traffic_link_load(plan, machine, machine->ranks + machine->ranks_per_node);
    TimeCost time = cost_time(plan, machine, &load);
    double flops = plan->idle ? 0 : element_flops(plan->type, grid->m, grid->n, grid->k);
    put_count(figures, "ranks", machine->ranks);
    put_count(figures, "ranks_per_node", machine->ranks_per_node);
    put_count(figures, "steps", plan_steps(plan, (Position){0}));
    put_count(figures, "panels_in_flight", plan->slots);
    put_whole(figures, "flops", flops);
    put_whole(figures, "peak_memory_bytes", memory.root);
    put_whole(figures, "other_rank_memory_bytes", memory.other);
    put_whole(figures, "node_memory_bytes", memory.node);
    put_flag(figures, "fits", plan_fits(run, machine));
    put_whole(figures, "network_bytes", movement.by_mpi);
    put_whole(figures, "shared_bytes", movement.by_shared_memory);
    put_whole(figures, "bytes_moved", movement.by_mpi + movement.by_shared_memory);
    put_whole(figures, "lower_bound_bytes", movement_lower_bound(plan));
    put_whole(figures, "busiest_link_bytes", load.bytes);
    put_whole(figures, "messages", time.messages);
    for (int operand = 0; operand < OPERANDS; operand++) {
        json_t *route = member_object(member_object(figures, "routes"),
                                      (const char *[]){"a", "b", "c"}[operand]);
        int groups = cost_groups(plan, &load, operand);
        put_count(route, "teams", groups);
        put_count(route, "fanout", plan->routes[operand].fanout);
        put_count(route, "hops", tree_depth(groups, plan->routes[operand].fanout));
    }
    put_figure(figures, "predicted_seconds", time.total);
    put_figure(figures, "predicted_compute_seconds", time.compute);
    put_figure(figures, "predicted_network_seconds", time.network);
    put_figure(figures, "predicted_gflops", flops / time.total / 1e9);
    json_t *rates = member_object(figures, "rates");
    put_figure(rates, "kernel_gflops", machine->flop_rate / 1e9);
    put_figure(rates, "network_latency_seconds", machine->between_nodes.latency);
    put_figure(rates, "network_bytes_per_second", machine->between_nodes.bandwidth);
    put_flag(rates, "network_assumed", !machine->between_nodes.measured);
    return figures;
}
