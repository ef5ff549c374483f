#include "app/run/multiplier.h"

#include <stdlib.h>

#include "comm/api/context.h"
#include "instrument/base/memory.h"

static gridmul_matrix layout_of(const RunPlan *plan, Operand operand)
{
    Layout stored = plan_stored_layout(plan, operand, false);
    bool swapped = task_is_swapped(plan->task, operand),
         k_is_rows = (operand == OPERAND_B) != swapped;
    bool splits_k = operand != OPERAND_C && operation_is_gemm(plan_operation(plan));
    int layered = k_is_rows ? GRIDMUL_LAYERED_ROWS : GRIDMUL_LAYERED_COLS;
    return (gridmul_matrix){.type = (gridmul_type)plan->summa.type,
                            .rows = stored.rows.extent,
                            .cols = stored.cols.extent,
                            .block_rows = stored.rows.cycle.block,
                            .block_cols = stored.cols.cycle.block,
                            .dealing = (swapped ? GRIDMUL_SWAPPED : 0) | (splits_k ? layered : 0)};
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

static void follow_forecast(gridmul_context *context, ElementType type, const Forecast *forecast)
{
    context->options.settings = forecast->settings;
    context->options.memory = (int64_t)forecast->memory;
    Machine *machine = &context->machines[type];
    machine->flop_rate = forecast->flop_rate;
    machine->within_node = forecast->within_node;
    machine->between_nodes = forecast->between_nodes;
}

bool multiplier_open(Multiplier *multiplier, Job *job, const Planning *planning)
{
    const Config *config = job->config;
    const Plan *plan = &planning->plan.summa;
    const MatrixOperation *operation = plan_operation(&planning->plan);
    *multiplier = (Multiplier){.task = planning->plan.task};
    if (operation->pivots)
        multiplier->pivots = allocate((size_t)plan->grid.k, sizeof *multiplier->pivots);
    element_store(plan->type, &multiplier->alpha, config->matrix.alpha);
    element_store(plan->type, &multiplier->beta, config->matrix.beta);
    for (int operand = 0; operand < OPERANDS; operand++)
        multiplier->layouts[operand] = layout_of(&planning->plan, operand);
    if (create_context(job, &plan->grid, &multiplier->context) != GRIDMUL_SUCCESS)
        return status_fail(&job->status, EXIT_MACHINE, "%s", gridmul_error(NULL));
    if (operation_is_gemm(operation))
        context_use_plan(multiplier->context, plan);
    else
        follow_forecast(multiplier->context, plan->type, &planning->plan.forecast);
    multiplier->context->options.settings.threads = job->placement.threads;
    multiplier->context->world.names = job->world.nodes.members;
    return true;
}

void multiplier_close(Multiplier *multiplier)
{
    gridmul_destroy(multiplier->context);
    free(multiplier->pivots);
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
    // A matrix that cannot be factored is bad input.
    return code == GRIDMUL_SUCCESS ||
           status_fail(&job->status, code == GRIDMUL_BREAKDOWN ? EXIT_INPUT : code, "%s",
                       gridmul_error(multiplier->context));
}

static Invocation invocation_of(const Multiplier *multiplier, const OwnedMatrix parts[OPERANDS])
{
    return (Invocation){multiplier->context,
                        multiplier->task.letters,
                        &multiplier->alpha,
                        &multiplier->beta,
                        multiplier_matrix(multiplier, OPERAND_A, &parts[OPERAND_A]),
                        multiplier_matrix(multiplier, OPERAND_B, &parts[OPERAND_B]),
                        multiplier_matrix(multiplier, OPERAND_C, &parts[OPERAND_C]),
                        multiplier->pivots};
}

int multiplier_prepare(const Multiplier *multiplier, const OwnedMatrix parts[OPERANDS])
{
    Invocation with = invocation_of(multiplier, parts);
    return operation_prepare(task_operation(multiplier->task), &with);
}

int multiplier_multiply(const Multiplier *multiplier, const OwnedMatrix parts[OPERANDS],
                        Spent *spent)
{
    Invocation with = invocation_of(multiplier, parts);
    return operation_run(task_operation(multiplier->task), &with, spent);
}

int multiplier_verify(const Multiplier *multiplier, const OwnedMatrix parts[OPERANDS],
                      const OwnedMatrix *initial_c, gridmul_verification *found)
{
    multiplier->context->verification_seed++;
    const MatrixOperation *operation = task_operation(multiplier->task);
    Invocation with = invocation_of(multiplier, parts);
    gridmul_matrix initial = operation_is_in_place(operation)
                                 ? with.b
                                 : multiplier_matrix(multiplier, OPERAND_C, initial_c);
    int code = operation_verify(operation, &with, &initial);
    gridmul_last_verification(multiplier->context, found);
    return code;
}
