#include "app/run/multiplier.h"

#include <math.h>

#include "instrument/base/text.h"

static gridmul_matrix layout_of(const RunPlan *plan, Operand operand)
{
    Part part = plan_stored_part(plan, operand, 0), whole = plan_stored_part(plan, operand, -1);
    bool k_is_rows = (operand == OPERAND_B) != plan->transposed[operand];
    int layered = k_is_rows ? GRIDMUL_LAYERED_ROWS : GRIDMUL_LAYERED_COLS;
    return (gridmul_matrix){.type = (gridmul_type)plan->summa.type,
                            .rows = whole.rows.extent,
                            .cols = whole.cols.extent,
                            .block_rows = part.rows.block,
                            .block_cols = part.cols.block,
                            .dealing = (plan->transposed[operand] ? GRIDMUL_SWAPPED : 0) |
                                       (operand != OPERAND_C ? layered : 0)};
}

// The plan has shared the memory out already. Strassen would fill any more with longer slabs. The
// check counts too, or the multiply after it would have to free and allocate everything.
static double workspace_allowance(const Planning *planning)
{
    const Plan *plan = &planning->plan.summa;
    Workspace workspace = cost_workspace(plan, &planning->machine.site);
    double own = fmax(workspace.own, plan_check_bytes(&planning->plan));
    return (plan->strassen ? 1.02 : 1.25) * planning->machine.site.ranks_per_node *
               (own + workspace.ring_share) +
           1e6;
}

static gridmul_link public_link(Link link)
{
    return (gridmul_link){link.latency, link.measured ? link.bandwidth : 0, link.core_cost};
}

static int pass_settings(gridmul_context *context, const Job *job, const Planning *planning)
{
    const Plan *plan = &planning->plan.summa;
    const Site *site = &planning->machine.site;
    const struct {
        const char *key;
        Label value;
    } settings[] = {{"grid.rows", label("%d", plan->layout.rows)},
                    {"grid.cols", label("%d", plan->layout.cols)},
                    {"grid.layers", label("%d", plan->layout.layers)},
                    {"grid.threads", label("%d", job->placement.threads)},
                    {"summa.panel", label("%lld", (long long)plan->panel)},
                    {"summa.overlap", label("%s", plan->slots > 1 ? "on" : "off")},
                    {"summa.transport", label("%s", plan->shared ? "shared" : "mpi")},
                    {"summa.kernel", label("%s", plan->packed ? "packed" : "blis")},
                    {"summa.strassen", label("%d", plan->strassen)},
                    {"run.memory", label("%.0f", all_reduce_figure(workspace_allowance(planning),
                                                                   MPI_MAX, MPI_COMM_WORLD))}};
    int code = gridmul_set_rates(context, site->flop_rate / (ELEMENTS[plan->type].single ? 2 : 1),
                                 public_link(site->within_node), public_link(site->between_nodes));
    for (int i = 0; i < COUNT_OF(settings) && code == GRIDMUL_SUCCESS; i++)
        code = gridmul_set(context, settings[i].key, settings[i].value.text);
    return code;
}

bool multiplier_open(Multiplier *multiplier, Job *job, const Planning *planning)
{
    const Config *config = job->config;
    const Plan *plan = &planning->plan.summa;
    *multiplier = (Multiplier){.ops = {"NTC"[config->matrix.transa], "NTC"[config->matrix.transb]}};
    element_store(plan->type, &multiplier->alpha, config->matrix.alpha);
    element_store(plan->type, &multiplier->beta, config->matrix.beta);
    for (int operand = 0; operand < OPERANDS; operand++)
        multiplier->layouts[operand] = layout_of(&planning->plan, operand);
    int code = gridmul_create_layered(MPI_COMM_WORLD, plan->layout.rows, plan->layout.cols,
                                      plan->layout.layers, &multiplier->context);
    if (code != GRIDMUL_SUCCESS)
        return status_fail(&job->status, EXIT_MACHINE, "out of memory for the tables of ranks");
    return multiplier_check(multiplier, job, pass_settings(multiplier->context, job, planning));
}

void multiplier_close(Multiplier *multiplier)
{
    gridmul_destroy(multiplier->context);
}

gridmul_matrix multiplier_matrix(const Multiplier *multiplier, Operand operand, const Matrix *part)
{
    gridmul_matrix matrix = multiplier->layouts[operand];
    matrix.data = part->view.data;
    matrix.ld = part->view.col_stride;
    return matrix;
}

bool multiplier_check(const Multiplier *multiplier, Job *job, int code)
{
    return code == GRIDMUL_SUCCESS ||
           status_fail(&job->status, code, "%s", gridmul_error(multiplier->context));
}

typedef struct {
    gridmul_matrix a, b, c;
} Matrices;

static Matrices matrices_of(const Multiplier *multiplier, const Matrix parts[OPERANDS])
{
    return (Matrices){multiplier_matrix(multiplier, OPERAND_A, &parts[OPERAND_A]),
                      multiplier_matrix(multiplier, OPERAND_B, &parts[OPERAND_B]),
                      multiplier_matrix(multiplier, OPERAND_C, &parts[OPERAND_C])};
}

int multiplier_prepare(const Multiplier *multiplier, const Matrix parts[OPERANDS])
{
    Matrices of = matrices_of(multiplier, parts);
    return gridmul_prepare(multiplier->context, multiplier->ops[0], multiplier->ops[1],
                           &multiplier->alpha, &of.a, &of.b, &multiplier->beta, &of.c);
}

int multiplier_multiply(const Multiplier *multiplier, const Matrix parts[OPERANDS])
{
    Matrices of = matrices_of(multiplier, parts);
    return gridmul_gemm(multiplier->context, multiplier->ops[0], multiplier->ops[1],
                        &multiplier->alpha, &of.a, &of.b, &multiplier->beta, &of.c);
}

int multiplier_verify(const Multiplier *multiplier, const Matrix parts[OPERANDS],
                      const Matrix *initial_c)
{
    Matrices of = matrices_of(multiplier, parts);
    gridmul_matrix initial = multiplier_matrix(multiplier, OPERAND_C, initial_c);
    return gridmul_verify(multiplier->context, multiplier->ops[0], multiplier->ops[1],
                          &multiplier->alpha, &of.a, &of.b, &multiplier->beta, &initial, &of.c);
}
