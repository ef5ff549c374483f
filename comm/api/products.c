// gemm, and the calls that prepare and verify one.
#include "comm/api/routines.h"

#include <math.h>

static bool check_gemm(Call *call)
{
    gridmul_context *context = call->context;
    const Arguments *given = call->arguments;
    Status *status = &context->status;
    Gemm *gemm = &call->gemm;
    Matrix *of = gemm->of;
    if (!given->alpha || !given->beta)
        return status_fail(status, EXIT_INPUT, "%s is NULL", given->alpha ? "beta" : "alpha");
    if (!arguments_matrix(context, "C", 'N', given->c, true, &of[OPERAND_C]))
        return false;
    ElementType type = of[OPERAND_C].view.type;
    long long m = given->c->rows, n = given->c->cols;
    gemm->alpha = element_load(type, given->alpha);
    gemm->beta = element_load(type, given->beta);
    call->verifies = context->options.verify;
    call->keeps_initial = call->verifies && gemm->beta != 0;
    bool are_read = gemm->alpha != 0 && m > 0 && n > 0;
    if (!arguments_matrix(context, "A", given->transa, given->a, are_read, &of[OPERAND_A]) ||
        !arguments_matrix(context, "B", given->transb, given->b, are_read, &of[OPERAND_B]))
        return false;
    if (of[OPERAND_A].view.type != type || of[OPERAND_B].view.type != type)
        return status_fail(
            status, EXIT_INPUT, "A, B and C must have one type, but have %s, %s and %s",
            ELEMENTS[given->a->type].name, ELEMENTS[given->b->type].name, ELEMENTS[type].name);
    long long a_rows = of[OPERAND_A].layout.rows.extent, a_cols = of[OPERAND_A].layout.cols.extent;
    long long b_rows = of[OPERAND_B].layout.rows.extent, b_cols = of[OPERAND_B].layout.cols.extent;
    return (a_rows == m && b_cols == n && a_cols == b_rows) ||
           status_fail(
               status, EXIT_INPUT,
               "shapes do not conform: op(A) is %lld x %lld, op(B) %lld x %lld and C %lld x %lld",
               a_rows, a_cols, b_rows, b_cols, m, n);
}

static void describe_plan(gridmul_timings *timings, const Plan *plan, int64_t slabs)
{
    timings->slabs = slabs;
    timings->rows = plan->grid.rows.size;
    timings->cols = plan->grid.cols.size;
    timings->layers = plan->grid.layers.size;
    timings->shared = plan->shared;
    for (int operand = 0; operand < OPERANDS; operand++)
        timings->moved[operand] = plan->moves[operand];
}

static Need arrange_gemm(Call *call)
{
    gridmul_context *context = call->context;
    Staging *staging = &call->staging;
    Slabs *slabs = &staging->slabs;
    const GridDim *dims = context->dims;
    if (gemm_is_idle(&call->gemm)) {
        call_admit(call, 0, 0);
        describe_plan(&context->account.total,
                      &(Plan){.grid = {.rows = dims[0], .cols = dims[1], .layers = dims[2]}}, 0);
        return NEED_NOTHING;
    }
    if (!slabs_choose(&staging->planner, &call->gemm, context->world.rank, slabs,
                      &context->status)) {
        status_set(&context->status, EXIT_MACHINE,
                   "not enough memory: this needs a workspace of %.0f bytes on a node, and "
                   "run.memory allows %.0f",
                   slabs->node_bytes + call->checking_bytes, call->memory);
        return NEED_NOTHING;
    }
    call_admit(call, slabs->node_bytes - slabs->ring_bytes, slabs->ring_bytes);
    Need need = staging_prepare(staging);
    describe_plan(&context->account.total, &context->engine->plan, slabs_count(slabs));
    return need;
}

static void run_gemm(Call *call)
{
    if (gemm_is_idle(&call->gemm))
        view_scale(call->gemm.of[OPERAND_C].view, call->gemm.beta, call->staging.threads);
    else
        staging_multiply(&call->staging, &call->context->account);
}

// Without a plan, the terms of an entry may have been summed in any order.
static Claim claim_of(const Call *call, int64_t sum_depth, int strassen)
{
    const Gemm *gemm = &call->gemm;
    int64_t k = gemm_extent(gemm, ALONG_K);
    return (Claim){.m = gemm_extent(gemm, ALONG_M),
                   .n = gemm_extent(gemm, ALONG_N),
                   .k = k,
                   .a = gemm->of[OPERAND_A],
                   .b = gemm->of[OPERAND_B],
                   .c = gemm->of[OPERAND_C],
                   .initial_c = call->initial,
                   .alpha = gemm->alpha,
                   .beta = gemm->beta,
                   .sum_depth = sum_depth > 0 ? sum_depth : k + 1,
                   .strassen = strassen};
}

static Claim claim_gemm(const Call *call)
{
    const Staging *staging = &call->staging;
    return claim_of(call, (staging->sum_depth + 1) * staging->slabs.parts[ALONG_K],
                    gemm_is_idle(&call->gemm) ? 0 : staging->engine->plan.strassen);
}

const Routine GEMM = {check_gemm, arrange_gemm, run_gemm, claim_gemm, true};

int gridmul_gemm(gridmul_context *context, char transa, char transb, const void *alpha,
                 const gridmul_matrix *a, const gridmul_matrix *b, const void *beta,
                 gridmul_matrix *c)
{
    return call_routine(context, &GEMM, &(Arguments){transa, transb, alpha, beta, a, b, .c = c});
}

int gridmul_prepare(gridmul_context *context, char transa, char transb, const void *alpha,
                    const gridmul_matrix *a, const gridmul_matrix *b, const void *beta,
                    const gridmul_matrix *c)
{
    static const Routine PREPARE = {check_gemm, arrange_gemm, NULL, NULL, true};
    return call_routine(context, &PREPARE, &(Arguments){transa, transb, alpha, beta, a, b, .c = c});
}

static bool check_verify(Call *call)
{
    const gridmul_matrix *c = call->arguments->c, *initial = call->arguments->initial_c;
    bool sound = check_gemm(call);
    call->verifies = true;
    call->keeps_initial = false;
    if (!sound || call->gemm.beta == 0)
        return sound;
    return arguments_matrix(call->context, "the initial C", 'N', initial, true, &call->initial) &&
           ((initial->rows == c->rows && initial->cols == c->cols && initial->type == c->type) ||
            status_fail(&call->context->status, EXIT_INPUT,
                        "the initial C differs from C in shape or type"));
}

static Claim claim_given(const Call *call)
{
    const gridmul_context *context = call->context;
    return context->has_plan
               ? claim_of(call, plan_sum_depth(&context->plan) + 1, context->plan.strassen)
               : claim_of(call, 0, (int)context->options.settings.strassen);
}

int gridmul_verify(gridmul_context *context, char transa, char transb, const void *alpha,
                   const gridmul_matrix *a, const gridmul_matrix *b, const void *beta,
                   const gridmul_matrix *initial_c, const gridmul_matrix *c)
{
    static const Routine VERIFY = {check_verify, NULL, NULL, claim_given, false};
    return call_routine(context, &VERIFY,
                        &(Arguments){transa, transb, alpha, beta, a, b, c, .initial_c = initial_c});
}
