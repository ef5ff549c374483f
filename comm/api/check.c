#include "comm/api/check.h"

#include "kernels/matrix/team.h"
#include <math.h>
#include <stdio.h>

#include "comm/api/arguments.h"
#include "comm/summa/verify.h"

static int64_t depth_of(const Call *call)
{
    return call->of[OPERAND_A].where.cols.extent;
}

int64_t check_bytes(const Call *call)
{
    const Distribution *c = &call->of[OPERAND_C].where;
    return verify_bytes(call->type, c->rows.extent, c->cols.extent, depth_of(call));
}

static Matrix part_of(const Distributed *matrix, int rank)
{
    return (Matrix){distribution_part(matrix->where, rank), matrix->view, {0}};
}

void check_call(gridmul_context *context, const Call *call, const Distributed *initial_c)
{
    static const gridmul_outcome OUTCOMES[] = {GRIDMUL_PASSED, GRIDMUL_FAILED, GRIDMUL_SKIPPED};
    const Distribution *c = &call->of[OPERAND_C].where;
    int rank = context->world.rank;
    // A product that this context has not just made may have been summed in any order.
    bool ours = context->rounding.k == depth_of(call) && context->rounding.sum_depth > 0;
    Claim claim = {.world = &context->world,
                   .m = c->rows.extent,
                   .n = c->cols.extent,
                   .k = depth_of(call),
                   .a = part_of(&call->of[OPERAND_A], rank),
                   .b = part_of(&call->of[OPERAND_B], rank),
                   .c = part_of(&call->of[OPERAND_C], rank),
                   .initial_c =
                       call->beta != 0 ? part_of(initial_c, rank) : (Matrix){.buffer = {0}},
                   .alpha = call->alpha,
                   .beta = call->beta,
                   .sum_depth = ours ? context->rounding.sum_depth : depth_of(call) + 1,
                   .strassen = ours ? context->rounding.strassen : 0,
                   .threads = context_threads(context),
                   .seed = context->checks++};
    Verification found = verify_product(&claim, context->engine.workspace.data);
    context->verification =
        (gridmul_verification){OUTCOMES[found.outcome], found.rank,       found.row,   found.col,
                               found.residual,          found.resolution, found.reason};
    if (found.outcome != VERIFY_FAILED)
        return;
    char amount[64] = "not finite";
    if (!isinf(found.residual))
        snprintf(amount, sizeof amount, "off by %.3g times the rounding bound", found.residual);
    status_set(&context->status, EXIT_VERIFY,
               "verification failed: C[%lld, %lld] is %s, on rank %d%s", (long long)found.row,
               (long long)found.col, amount, found.rank,
               claim.strassen ? "; Strassen's algorithm fails on badly scaled operands, so try "
                                "summa.strassen = 0"
                              : "");
}

static bool take_initial_c(gridmul_context *context, const Call *call, const gridmul_matrix *matrix,
                           Distributed *initial_c)
{
    const Distribution *c = &call->of[OPERAND_C].where;
    return call->beta == 0 ||
           (arguments_matrix(context, "the initial C", matrix, true, initial_c) &&
            ((matrix->rows == c->rows.extent && matrix->cols == c->cols.extent &&
              initial_c->view.type == call->type) ||
             status_fail(&context->status, EXIT_INPUT,
                         "the initial C differs from C in shape or type")));
}

int gridmul_verify(gridmul_context *context, char transa, char transb, const void *alpha,
                   const gridmul_matrix *a, const gridmul_matrix *b, const void *beta,
                   const gridmul_matrix *initial_c, const gridmul_matrix *c)
{
    if (!context)
        return GRIDMUL_BAD_ARGUMENT;
    Call call = {0};
    Distributed initial = {0};
    traps_hold();
    status_clear(&context->status);
    context->verification = (gridmul_verification){.residual = NAN, .resolution = NAN};
    if (arguments_call(context, transa, transb, alpha, a, b, beta, c, &call) &&
        take_initial_c(context, &call, initial_c, &initial))
        context_reserve(context, check_bytes(&call));
    Vote vote = {.arguments = arguments_matrix_key(arguments_call_key(context, &call), &initial)};
    if (context_agree(context, &vote))
        check_call(context, &call, &initial);
    traps_restore();
    return context->status.code;
}
