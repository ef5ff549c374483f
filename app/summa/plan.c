// What follows from a plan. planner.c makes one.
#include "app/summa/plan.h"

#include <math.h>

#include "instrument/base/json.h"
#include "kernels/integers.h"

PanelShape plan_panel_shape(const Plan *plan, const Blocking *blocking, Operand operand,
                            Position at)
{
    const Layout *layout = &plan->layout;
    bool of_a = operand == OPERAND_A;
    // A complex A doubles in size when packed, so it travels plain.
    bool slivers = plan->packed_panels && !(of_a && ELEMENTS[plan->type].reals == 2);
    int64_t width = of_a ? blocking->tile_rows : blocking->tile_cols;
    return (PanelShape){
        .type = plan->type,
        .extent = axis_count(of_a ? layout_m_axis(layout, at) : layout_n_axis(layout, at)),
        .k = layout_k_axis(layout, operand, at),
        .panel = plan->panel,
        .sliver = slivers ? width : 0,
        .slots = plan->idle ? 0 : plan->slots,
        .merge = plan->merge};
}

ProductSpec plan_product_spec(const Plan *plan, const Blocking *blocking, int threads, Position at)
{
    PanelShape b = plan_panel_shape(plan, blocking, OPERAND_B, at);
    bool comes_packed = b.sliver > 0 && b.k.owners > 1;
    return (ProductSpec){.type = plan->type,
                         .packed = plan->packed,
                         .strassen = plan->strassen,
                         .slab = plan->slab,
                         .threads = threads,
                         .blocking = *blocking,
                         .rows = plan->idle ? 0 : axis_count(layout_m_axis(&plan->layout, at)),
                         .cols = plan->idle ? 0 : b.extent,
                         .b_comes_packed = comes_packed,
                         .longest_depth = min64(plan->panel, b.k.extent)};
}

int64_t plan_steps(const Plan *plan, Position at)
{
    return plan->idle ? 0
                      : ceil_div(layout_k_axis(&plan->layout, OPERAND_A, at).extent, plan->panel);
}

int64_t plan_sum_depth(const Plan *plan)
{
    // No kernel adds more than LONGEST_RUN terms before it adds their sum to C, and none splits a
    // run into parts shorter than SHORTEST_RUN.
    enum { LONGEST_RUN = 1024, SHORTEST_RUN = 32 };
    const Layout *layout = &plan->layout;
    int64_t k = ceil_div(layout->k, layout->layers);
    int64_t run =
        min64(SHORTEST_RUN, plan->merge ? plan->panel : min64(plan->panel, layout->kblock));
    return min64(k, LONGEST_RUN + 3 * ceil_div(k, run)) + layout->layers;
}

void plan_resolve_config(const Plan *plan, const Site *site, Config *config)
{
    enum { MOST_STEPS_PRINTED = 16 };
    config->grid.rows = plan->layout.rows;
    config->grid.cols = plan->layout.cols;
    config->grid.layers = plan->layout.layers;
    config->grid.block = plan->layout.block;
    config->grid.kblock = plan->layout.kblock;
    config->grid.threads = site->threads;
    config->summa.panel = plan->panel;
    config->summa.transport = plan->shared ? TRANSPORT_SHARED : TRANSPORT_MPI;
    config->summa.assist = OFF;
    config->summa.kernel = plan->packed ? KERNEL_PACKED : KERNEL_BLIS;
    config->summa.strassen = plan->strassen;
    config->run.sequential = plan->sequential;
    config->run.memory = (int64_t)fmin(site->node_memory, 0x1p62);
    if (config->output.steps == AUTO)
        config->output.steps =
            plan_steps(plan, (Position){0}) <= MOST_STEPS_PRINTED ? STEPS_ALL : STEPS_NONE;
    config->output.progress = config->output.progress != OFF;
}

void plan_add_warnings(const Config *config, const Site *site, const Plan *plan, json_t *warnings)
{
    const Layout *layout = &plan->layout;
    int64_t working = min64(layout->rows, ceil_div(layout->m, layout->block)) *
                      min64(layout->cols, ceil_div(layout->n, layout->block)) *
                      min64(layout->layers, layout->k);
    if (!plan->idle && working < site->ranks)
        append_text(warnings,
                    "%lld of %d ranks sit idle: with block %lld, a %lld x %lld result gives "
                    "them nothing; %s",
                    (long long)(site->ranks - working), site->ranks, (long long)layout->block,
                    (long long)layout->m, (long long)layout->n,
                    layout->block > 1 ? "lower grid.block or use fewer ranks"
                                      : "use fewer ranks, or a count with more factors");
    if (!site->has_microkernel && config->summa.kernel != KERNEL_BLIS)
        append_text(warnings,
                    "the internals of this BLIS are unknown, so summa.kernel = blis is used; "
                    "build with BLIS 0.9 or 2.0 for the faster packed kernel");
    if (plan->strassen != config->summa.strassen)
        append_text(warnings, "summa.strassen needs the packed kernel, so arithmetic is classical");
    if (plan->packed && !site->same_kernel_everywhere)
        append_text(warnings,
                    "ranks use different micro-kernels, so panels travel unpacked, and the "
                    "slowest nodes set the pace");
    if (!plan->root_populates && plan->root_gathers && site->ranks > 1)
        append_text(warnings, "a .mtx result is gathered whole on the root; name a .npy file to "
                              "write it in parallel");
}

double plan_rank_flops(const Plan *plan, Position at)
{
    const Layout *layout = &plan->layout;
    return plan->idle ? 0
                      : element_flops(plan->type, axis_count(layout_m_axis(layout, at)),
                                      axis_count(layout_n_axis(layout, at)),
                                      layout_k_axis(layout, OPERAND_A, at).extent);
}
