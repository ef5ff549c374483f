#include "app/run/multiplier.h"

#include "comm/api/context.h"

static gridmul_matrix layout_of(const RunPlan *plan, Operand operand)
{
    Layout stored = plan_stored_layout(plan, operand, false);
    bool k_is_rows = (operand == OPERAND_B) != plan->transposed[operand];
    int layered = k_is_rows ? GRIDMUL_LAYERED_ROWS : GRIDMUL_LAYERED_COLS;
    return (gridmul_matrix){.type = (gridmul_type)plan->summa.type,
                            .rows = stored.rows.extent,
                            .cols = stored.cols.extent,
                            .block_rows = stored.rows.cycle.block,
                            .block_cols = stored.cols.cycle.block,
                            .dealing = (plan->transposed[operand] ? GRIDMUL_SWAPPED : 0) |
                                       (operand != OPERAND_C ? layered : 0)};
}

static int create_context(const Job *job, const Grid *grid, gridmul_context **context)
{
    MPI_Comm by_place = MPI_COMM_WORLD;
    if (!all_true(job->place == job->world.rank, MPI_COMM_WORLD))
        MPI_Comm_split(MPI_COMM_WORLD, 0, job->place, &by_place);
    int code = gridmul_create_layered(by_place, grid->rows.size, grid->cols.size, grid->layers.size,
                                      context);
    if (by_place != MPI_COMM_WORLD)
        MPI_Comm_free(&by_place);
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
    if (create_context(job, &plan->grid, &multiplier->context) != GRIDMUL_SUCCESS)
        return status_fail(&job->status, EXIT_MACHINE, "%s", gridmul_error(NULL));
    context_use_plan(multiplier->context, plan);
    multiplier->context->options.settings.threads = job->placement.threads;
    multiplier->context->world.names = job->world.nodes.members;
    return true;
}

void multiplier_close(Multiplier *multiplier)
{
    gridmul_destroy(multiplier->context);
}

gridmul_matrix multiplier_matrix(const Multiplier *multiplier, Operand operand,
                                 const OwnedMatrix *part)
{
    gridmul_matrix matrix = multiplier->layouts[operand];
    matrix.data = part->matrix.view.data;
    matrix.ld = part->matrix.view.col_stride;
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

static Matrices matrices_of(const Multiplier *multiplier, const OwnedMatrix parts[OPERANDS])
{
    return (Matrices){multiplier_matrix(multiplier, OPERAND_A, &parts[OPERAND_A]),
                      multiplier_matrix(multiplier, OPERAND_B, &parts[OPERAND_B]),
                      multiplier_matrix(multiplier, OPERAND_C, &parts[OPERAND_C])};
}

int multiplier_prepare(const Multiplier *multiplier, const OwnedMatrix parts[OPERANDS])
{
    Matrices of = matrices_of(multiplier, parts);
    return gridmul_prepare(multiplier->context, multiplier->ops[0], multiplier->ops[1],
                           &multiplier->alpha, &of.a, &of.b, &multiplier->beta, &of.c);
}

int multiplier_multiply(const Multiplier *multiplier, const OwnedMatrix parts[OPERANDS])
{
    Matrices of = matrices_of(multiplier, parts);
    return gridmul_gemm(multiplier->context, multiplier->ops[0], multiplier->ops[1],
                        &multiplier->alpha, &of.a, &of.b, &multiplier->beta, &of.c);
}

int multiplier_verify(const Multiplier *multiplier, const OwnedMatrix parts[OPERANDS],
                      const OwnedMatrix *initial_c)
{
    Matrices of = matrices_of(multiplier, parts);
    gridmul_matrix initial = multiplier_matrix(multiplier, OPERAND_C, initial_c);
    multiplier->context->verification_seed++;
    return gridmul_verify(multiplier->context, multiplier->ops[0], multiplier->ops[1],
                          &multiplier->alpha, &of.a, &of.b, &multiplier->beta, &initial, &of.c);
}
