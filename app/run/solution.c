#include "app/run/solution.h"

#include <math.h>
#include <stdlib.h>

#include "app/run/acceptance.h"
#include "comm/task/task.h"
#include "instrument/base/json.h"
#include "instrument/base/memory.h"
#include "instrument/base/text.h"

int solution_study_factors(const RunPlan *plan, const Multiplier *multiplier,
                           const Operands *operands, Conditioning *conditioning)
{
    gridmul_matrix a = multiplier_matrix(multiplier, OPERAND_A, &operands->initial_a),
                   factors = multiplier_matrix(multiplier, OPERAND_A, &operands->mine[OPERAND_A]);
    if (!plan->keeps_a)
        return GRIDMUL_SUCCESS;
    if (!multiplier->pivots)
        return gridmul_pocon(multiplier->context, plan->library.task.letters.uplo, &a, &factors,
                             &conditioning->rcond);
    return gridmul_gecon(multiplier->context, &a, &factors, multiplier->pivots,
                         &conditioning->rcond, &conditioning->growth);
}

// The largest scaled residual that passes. HPL's 16 lets the rounding errors of a row's terms add
// up, and in single precision that lets a wholly wrong X pass. Real errors mostly cancel, and
// stable solves were measured to reach a sixth to a third of `residual.cancellation`.
static double bound_for(const Job *job, Residual residual, const Matrix *a,
                        Conditioning conditioning)
{
    const Element *element = &ELEMENTS[a->view.type];
    double order = (double)matrix_rows(a);
    // Errors cancel less in a matrix whose entries are alike, and a generated one is not such.
    double units = job->config->matrix.files[OPERAND_A][0] ? 32 + sqrt(order) : 16;
    double bound = (isfinite(residual.cancellation) ? residual.cancellation : 0) + units / order;
    // Double precision has digits to spare, for orders beyond those that were measured.
    bound = fmax(bound, element->single ? 0 : 0.05);
    // There is no need to be strict where A's condition shows that X keeps half of its digits.
    return fmin(HPL_THRESHOLD, fmax(bound, conditioning.rcond / sqrt(element->roundoff) / order));
}

static int blame(Job *job, Residual residual, double bound, int64_t number, const char *cause)
{
    json_t *wrong = note_wrong_repetition(job, number);
    put_count(wrong, "right_hand_side", residual.col);
    char *finding =
        residual.scaled < bound
            ? text_format("an equation of right-hand side %lld is off by %.2g of its size",
                          (long long)residual.col, residual.worst_row)
            : text_format("the scaled residual of right-hand side %lld is %s, and passes under %s",
                          (long long)residual.col,
                          isfinite(residual.scaled) ? label_number(residual.scaled, 3).text
                                                    : "not finite",
                          label_number(bound, 2).text);
    status_set(&job->status, EXIT_VERIFY, "verification failed: %s; that was %s %lld%s; %s",
               finding, number > 0 ? "repetition" : "warm-up",
               (long long)get_count(wrong, "repetition"),
               job->config->output.c[0] ? ", so output.c is not written" : "", cause);
    free(finding);
    return GRIDMUL_WRONG_RESULT;
}

static int blame_growth(Job *job, Residual residual, double bound, int64_t number, double growth)
{
    char *cause = text_format("the cause is pivot growth: U is %s times as large as A, so partial "
                              "pivoting is unstable on this matrix; reorder its columns",
                              isfinite(growth) ? label("%.2g", growth).text : "infinitely many");
    blame(job, residual, bound, number, cause);
    free(cause);
    return GRIDMUL_WRONG_RESULT;
}

int solution_judge(Job *job, const Multiplier *multiplier, const Operands *operands,
                   Conditioning conditioning, int64_t number, gridmul_verification *found)
{
    const Matrix *a = &operands->mine[OPERAND_A].matrix;
    const Element *element = &ELEMENTS[a->view.type];
    Invocation with = multiplier_invocation(multiplier, operands->mine);
    char *memory = allocate((size_t)task_checking_bytes(multiplier->plan), 1);
    Residual residual = task_residual(&with, memory);
    free(memory);
    double order = (double)matrix_rows(a), bound = bound_for(job, residual, a, conditioning);
    json_t *verify = member_object(job->record, "verify");
    // The record has the largest residual of all repetitions, so it gets their largest bound.
    put_figure(verify, "bound",
               residual.skipped
                   ? NAN
                   : fmax(bound, residual.scaled < bound ? get_figure(verify, "bound") : 0));
    put_figure(verify, "rcond", conditioning.rcond);
    if (residual.skipped) {
        *found = (gridmul_verification){GRIDMUL_SKIPPED, .residual = NAN, .resolution = NAN,
                                        .reason = residual.skipped};
        return GRIDMUL_SUCCESS;
    }
    double backward_error = bound * order * element->roundoff;
    *found = (gridmul_verification){
        GRIDMUL_FAILED,
        -1,
        -1,
        residual.col,
        residual.scaled,
        .resolution = fmin(bound * residual.unit_over_b, backward_error / conditioning.rcond)};
    // The U of a random matrix is about sqrt(n) / 2 times its size.
    if (residual.scaled >= bound && conditioning.growth > 4 * sqrt(order))
        return blame_growth(job, residual, bound, number, conditioning.growth);
    // HPL's norms see only the largest rows, and partial pivoting can ruin the small ones.
    if (multiplier->pivots && residual.scaled < bound &&
        residual.worst_row > fmax(sqrt(element->roundoff), 16 * backward_error))
        return blame(job, residual, bound, number,
                     "the cause is pivot growth in rows that are far smaller than the others; "
                     "scale the rows of A and B to one size");
    if (conditioning.rcond < element->roundoff) {
        status_set(&job->status, EXIT_INPUT,
                   "A is singular to working precision: with its rows and columns scaled, its "
                   "reciprocal condition number is about %.1e, under the %.1e of %s, so X would "
                   "have no reliable digit",
                   conditioning.rcond, element->roundoff, element->name);
        return GRIDMUL_BREAKDOWN;
    }
    if (residual.scaled >= bound)
        return blame(
            job, residual, bound, number,
            isfinite(residual.scaled)
                ? ADVICE_ON_WRONG_RESULTS
                : "unless the solution is so large that X overflows, " ADVICE_ON_WRONG_RESULTS);
    found->outcome = GRIDMUL_PASSED;
    return GRIDMUL_SUCCESS;
}
