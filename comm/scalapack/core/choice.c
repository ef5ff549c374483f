#include "comm/scalapack/core/choice.h"

#include <math.h>

#include "comm/api/frame.h"
#include "comm/scalapack/core/rival.h"
#include "kernels/matrix/team.h"

// Both predictions have the same term for the flops, and are less sure of the rest. So the rest of
// gridmul's time counts this many times.
static const double DOUBT = 1.15;
// Gigabit Ethernet.
static const double RATE_OF_SLOW_LINKS = 125e6;
// Predicting a call means planning it. That is put off until ScaLAPACK has spent this many times as
// long on calls of the same shape, so a program whose small calls all differ loses nothing.
static const double PATIENCE = 20, PLANNING_ON_A_NODE = 1e-5, PLANNING_BETWEEN_NODES = 1e-4;

// Without what differs between ranks. Only the ranks of p?gemr2d's two grids know their layouts, so
// two unlike ones stand in.
static gridmul_matrix outline(const Request *request, const gridmul_matrix *matrix)
{
    int64_t block = matrix == &request->a ? 32 : 48;
    gridmul_matrix result = *matrix;
    if (request->function == FUNCTION_gemr2d)
        result = (gridmul_matrix){request->c.type, request->m, request->n,
                                  block,           block,      .dealing = matrix->dealing};
    result.data = NULL;
    result.ld = 0;
    return result;
}

static uint64_t key_of_call(const gridmul_context *context, const Request *request,
                            const gridmul_matrix matrices[OPERANDS])
{
    const Arguments *given = &request->arguments;
    const char letters[8] = {
        given->transa,
        given->transb,
        given->side,
        given->uplo,
        given->diag,
        (char)(given->kind * 4 + request->omits[OPERAND_A] * 2 + request->omits[OPERAND_B]),
        (char)request->function,
        (char)matrices[OPERAND_C].type};
    uint64_t key =
        key_of_words((uint64_t)context->dims[0].size << 32 | (unsigned)context->most_threads << 1 |
                         (unsigned)matrices[OPERAND_C].dealing,
                     letters, sizeof letters);
    key = key_mix(key, (uint64_t)given->count);
    for (const gridmul_matrix *each = matrices; each < matrices + OPERANDS; each++) {
        const int64_t words[] = {each->rows << 32 | each->cols,
                                 each->block_rows << 32 | each->block_cols,
                                 each->row_offset << 32 | each->col_offset,
                                 each->first_block_rows << 32 | each->first_block_cols,
                                 (int64_t)each->first_row_owner << 32 | each->first_col_owner};
        key = key_of_words(key, words, sizeof words);
    }
    return key;
}

// The scalars are left out of the key, so the prediction is for ones.
static double predict(gridmul_context *context, const Request *request, const Machine *machine,
                      const gridmul_matrix matrices[OPERANDS])
{
    Prediction prediction = {machine, .omits_bytes = true};
    Arguments arguments = request->arguments;
    Scalar one;
    element_store((ElementType)matrices[OPERAND_C].type, &one, 1);
    request_point_at(request, &arguments, &matrices[OPERAND_A], &matrices[OPERAND_B],
                     &matrices[OPERAND_C]);
    arguments.alpha = arguments.beta = &one;
    arguments.adapter = NULL;
    status_clear(&context->status);
    bool was_imagined = context->is_imagined;
    context->is_imagined = true;
    call_predict(context, request->routine, &arguments, &prediction);
    context->is_imagined = was_imagined;
    // A call that is invalid goes on, to be forwarded for that reason.
    return context->status.code == 0 ? prediction.time.total : 0;
}

static void decide(gridmul_context *context, const Request *request,
                   const gridmul_matrix matrices[OPERANDS], Choice *choice)
{
    Machine machine = context->machines[matrices[OPERAND_C].type];
    machine.threads = context->most_threads;
    // The class of the links is measured, but not their rate, which would differ from run to run.
    if (context->world.slow_links)
        machine.between_nodes.bandwidth = fmin(machine.between_nodes.bandwidth, RATE_OF_SLOW_LINKS);
    Rival rival = rival_predict(&machine, request, &matrices[OPERAND_C]);
    choice->seconds += rival.seconds;
    if (choice->seconds <
        PATIENCE * (context->world.nodes.count > 1 ? PLANNING_BETWEEN_NODES : PLANNING_ON_A_NODE))
        return;
    double ours = predict(context, request, &machine, matrices);
    choice->is_made = true;
    choice->is_ours = rival.computing + DOUBT * fmax(0, ours - rival.computing) < rival.seconds;
    choice->saving = ours > 0 ? fmax(0, 1 - ours / rival.seconds) : 0;
}

bool choice_is_gridmul(gridmul_context *context, Request *request)
{
    const gridmul_matrix matrices[] = {outline(request, &request->a), outline(request, &request->b),
                                       outline(request, &request->c)};
    uint64_t key = key_of_call(context, request, matrices);
    Choice *choice = &context->choices[key % CACHED_CHOICES];
    if (choice->key != key)
        *choice = (Choice){.key = key};
    if (!choice->is_made) {
        traps_hold();
        decide(context, request, matrices, choice);
        traps_restore();
    }
    request->saving = choice->saving;
    return choice->is_ours;
}
