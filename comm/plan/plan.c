#include "comm/plan/plan.h"

#include "kernels/matrix/integers.h"

void plan_apply_settings(Plan *plan, const Settings *settings, const Machine *machine)
{
    plan->packed = machine->has_microkernel && settings->kernel != KERNEL_BLIS;
    plan->shared = settings->transport == TRANSPORT_SHARED ||
                   (settings->transport == AUTO && machine->ranks_per_node > 1);
    plan->strassen = plan->packed ? (int)settings->strassen : 0;
}

Plan plan_aligned(const Plan *plan)
{
    Plan aligned = *plan;
    aligned.grid = grid_aligned(plan->grid);
    return aligned;
}

PanelShape plan_panel_shape(const Plan *plan, const Blocking *blocking, Operand operand,
                            Position at)
{
    const Grid *grid = &plan->grid;
    bool of_a = operand == OPERAND_A;
    // A complex A doubles in size when packed, so it travels plain.
    bool slivers = plan->packed_panels && !(of_a && ELEMENTS[plan->type].reals == 2);
    int64_t width = of_a ? blocking->tile_rows : blocking->tile_cols;
    return (PanelShape){.type = plan->type,
                        .extent = axis_count(of_a ? grid_m_axis(grid, at) : grid_n_axis(grid, at)),
                        .k = grid_k_axis(grid, operand, at),
                        .panel = plan->panel,
                        .sliver = slivers ? width : 0,
                        .slots = plan->idle ? 0 : plan->slots,
                        .merge = plan->merge,
                        .held = plan->tail,
                        .makers = plan->makers[operand],
                        .header_bytes = of_a * plan->header_bytes};
}

SumShape plan_sum_shape(const Plan *plan, Position at)
{
    return (SumShape){plan->type, grid_portion(&plan->grid, at), plan->grid.scatters_rows,
                      plan->band, plan->routes[OPERAND_C]};
}

int64_t plan_banded_extent(const Plan *plan, Position at)
{
    return axis_count((plan->grid.scatters_rows ? grid_n_axis : grid_m_axis)(&plan->grid, at));
}

ProductSpec plan_product_spec(const Plan *plan, const Blocking *blocking, int threads, Position at)
{
    PanelShape b = plan_panel_shape(plan, blocking, OPERAND_B, at);
    bool comes_packed = b.sliver > 0 && panel_travels(&b);
    return (ProductSpec){.type = plan->type,
                         .packed = plan->packed,
                         .strassen = plan->strassen,
                         .strassen_side = plan->strassen_side,
                         .threads = threads,
                         .blocking = *blocking,
                         .rows = plan->idle ? 0 : axis_count(grid_m_axis(&plan->grid, at)),
                         .cols = plan->idle ? 0 : b.extent,
                         .b_comes_packed = comes_packed,
                         .longest_depth = min64(plan->panel, b.k.extent)};
}

int64_t plan_steps(const Plan *plan, Position at)
{
    return plan->idle ? 0 : ceil_div(grid_k_axis(&plan->grid, OPERAND_A, at).extent, plan->panel);
}

int64_t plan_sum_depth(const Plan *plan)
{
    // No kernel splits a run into parts shorter than this.
    enum { SHORTEST_RUN = 32 };
    const Grid *grid = &plan->grid;
    int64_t k = grid->cyclic_layers ? grid->k : ceil_div(grid->k, grid->layers.size);
    int64_t run = min64(SHORTEST_RUN, plan->merge ? plan->panel : min64(plan->panel, plan->run));
    return min64(k, LONGEST_RUN + 3 * ceil_div(k, run)) + grid->layers.size;
}
