#include "app/run/multiplier.h"

#include <stdlib.h>

#include "comm/task/task.h"
#include "instrument/base/memory.h"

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
    const Plan *plan = &planning->plan.library.summa;
    const MatrixOperation *operation = plan_operation(&planning->plan);
    *multiplier = (Multiplier){.plan = &planning->plan.library};
    if (operation->pivots)
        multiplier->pivots = allocate((size_t)plan->grid.k, sizeof *multiplier->pivots);
    element_store(plan->type, &multiplier->alpha, config->matrix.alpha);
    element_store(plan->type, &multiplier->beta, config->matrix.beta);
    if (create_context(job, &plan->grid, &multiplier->context) != GRIDMUL_SUCCESS)
        return status_fail(&job->status, EXIT_MACHINE, "%s", gridmul_error(NULL));
    task_configure(multiplier->context, multiplier->plan, job->placement.threads,
                   job->world.nodes.members);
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
    gridmul_matrix matrix = task_matrix(multiplier->plan, operand);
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

Invocation multiplier_invocation(const Multiplier *multiplier, const OwnedMatrix *parts)
{
    Invocation with = {multiplier->context, multiplier->plan, &multiplier->alpha, &multiplier->beta,
                       .pivots = multiplier->pivots};
    for (int operand = 0; operand < OPERANDS; operand++)
        with.of[operand] = multiplier_matrix(multiplier, operand, &parts[operand]);
    return with;
}
