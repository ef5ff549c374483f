#include "comm/summa/verify.h"

#include <float.h>
#include <limits.h>
#include <math.h>

#include "instrument/region.h"
#include "kernels/matrix/integers.h"
#include "kernels/product/matvec.h"

// Vectors along k are computed in chunks of this length, to bound their memory.
enum { K_CHUNK = 1 << 16 };
// The check's own sums in double have at most this many terms.
enum { OWN_SUM_DEPTH = 2 * 512 + 16 };
// Stands for a size of 0: below any product of doubles, and far from overflowing when divided by.
static const Wide NOTHING = 0x1p-5000L;

typedef struct {
    Claim claim;
    const Verifier *verifier;
    MPI_Comm comm;
    int64_t m, n, k;
    int parts;
    Wide *down, *across, *inner, *weights; // vectors of length m, n, a chunk of k, and 2 n
    Wide *found;                           // a row of C
    bool *row_has_terms, *col_has_terms;
    Wide relative;  // the error that rounding allows, over S
    Wide underflow; // what underflow allows, in units of S, in an entry that has terms
    Wide strassen;  // what Strassen's algorithm allows in every entry, in units of S
} Check;

static void arrange(Check *check, ElementType type, int64_t m, int64_t n, int64_t k, Arena *arena)
{
    check->parts = 1 + (int)ELEMENTS[type].reals;
    int64_t entry = check->parts * (int64_t)sizeof(Wide);
    check->down = arena_take(arena, m * entry);
    check->across = arena_take(arena, n * entry);
    check->found = arena_take(arena, n * entry);
    check->inner = arena_take(arena, min64(k, K_CHUNK) * entry);
    check->weights = arena_take(arena, 2 * n * (int64_t)sizeof(Wide));
    check->row_has_terms = arena_take(arena, m);
    check->col_has_terms = arena_take(arena, n);
}

int64_t verify_bytes(ElementType type, int64_t m, int64_t n, int64_t k)
{
    Arena sizes = {0};
    if (m > 0 && n > 0)
        arrange(&(Check){0}, type, m, n, k, &sizes);
    return sizes.used;
}

static Wide size_of(Scalar value)
{
    return fabsl(creal(value)) + fabsl(cimag(value));
}

static Matrix oriented(const Matrix *matrix, bool transposed)
{
    return transposed ? matrix_transposed(matrix) : *matrix;
}

typedef struct {
    bool transposed, unsigned_values;
    Wide least_size; // added to the size of each entry of B x, or of A^T x, that is not 0
} Manner;

// y += this rank's share of alpha A B x, or of its transpose times x. Returns the sum of the sizes
// in B x, or in A^T x.
static Wide apply_product(const Check *check, const Gemm *gemm, Manner manner, Terms x, Terms y)
{
    Matrix first =
        oriented(&gemm->of[manner.transposed ? OPERAND_A : OPERAND_B], manner.transposed);
    Matrix second =
        oriented(&gemm->of[manner.transposed ? OPERAND_B : OPERAND_A], manner.transposed);
    Wide total = 0;
    for (int64_t k = 0; k < check->k && gemm->alpha != 0; k += K_CHUNK) {
        Terms inner =
            terms_filled(check->inner, (Range){k, min64(check->k, k + K_CHUNK)}, x.parts, 0);
        terms_add_product(check->verifier, &first, 1, x, inner, manner.unsigned_values);
        terms_sum(check->verifier, inner);
        for (int64_t index = k; index < inner.range.end; index++) {
            total += *terms_at(inner, index);
            *terms_at(inner, index) +=
                *terms_at(inner, index) > 0 || check->claim.is_residual ? manner.least_size : 0;
        }
        terms_add_product(check->verifier, &second, gemm->alpha, inner, y, manner.unsigned_values);
    }
    return total;
}

// Does as apply_product for the whole claim: the product, its mirror if it has one, and beta C0.
static Wide apply(const Check *check, Manner manner, Terms x, Terms y)
{
    const Claim *claim = &check->claim;
    Matrix initial = oriented(&claim->initial_c, manner.transposed);
    Wide total = apply_product(check, &claim->gemm, manner, x, y);
    if (claim->adds_mirror) {
        Gemm mirror = gemm_mirror(&claim->gemm);
        total += apply_product(check, &mirror, manner, x, y);
    }
    if (claim->gemm.beta != 0)
        terms_add_product(check->verifier, &initial, claim->gemm.beta, x, y,
                          manner.unsigned_values);
    return total;
}

static double largest_finite_entry(const Check *check)
{
    View c = check->claim.gemm.of[OPERAND_C].view;
    double largest = 0;
    for (int64_t col = 0; col < c.cols; col++)
        for (int64_t row = 0; row < c.rows; row++) {
            Scalar value = element_load(c.type, view_at(c, row, col));
            double size = fmax(fabs(creal(value)), fabs(cimag(value)));
            largest = size > largest && size < INFINITY ? size : largest;
        }
    return all_reduce_figure(largest, MPI_MAX, check->comm);
}

// Sets the two weightings of the columns: 1 / S^T 1, and the same for an S whose rows have first
// been made equal in size. Each undoes any scaling of the columns, and the second that of the rows
// too. False when an operand is not finite.
static bool weigh_columns(Check *check)
{
    const Claim *claim = &check->claim;
    Range rows = {0, check->m}, cols = {0, check->n};
    Terms down = terms_filled(check->down, rows, 1, 0);
    apply(check, (Manner){0}, terms_filled(check->across, cols, 1, 1), down);
    terms_sum(check->verifier, down);
    Wide largest_row = 0, totals[2] = {0, 0};
    bool finite = true;
    for (int64_t row = check->m - 1; row >= 0; row--) {
        Wide size = check->down[row];
        bool has_terms = check->row_has_terms[row] = size > 0;
        finite &= isfinite(size);
        largest_row = fmaxl(largest_row, size);
        totals[0] += check->down[2 * row] =
            has_terms ? 1 / (size + check->underflow * (Wide)check->n) : 0;
        totals[1] += check->down[2 * row + 1] = has_terms;
    }
    if (!all_true(finite, check->comm))
        return false;
    // Strassen mixes rows and columns, so its error goes with the largest entries of S.
    if (claim->strassen)
        check->strassen = 4 * powl(6, claim->strassen) *
                          fmaxl(largest_row / (Wide)check->n, largest_finite_entry(check));
    Terms sizes = terms_filled(check->weights, cols, 2, 0);
    apply(check, (Manner){.transposed = true, .unsigned_values = true},
          (Terms){check->down, rows, 2}, sizes);
    terms_sum(check->verifier, sizes);
    for (int64_t col = 0; col < check->n; col++) {
        Wide *size = terms_at(sizes, col);
        check->col_has_terms[col] = size[1] > 0;
        Wide floor = check->strassen + (size[1] > 0 ? check->underflow : 0);
        for (int weighting = 0; weighting < 2; weighting++)
            size[weighting] = 1 / (size[weighting] + floor * totals[weighting] + NOTHING);
    }
    return true;
}

static bool weightings_differ(const Check *check)
{
    Wide least = INFINITY, most = 0;
    for (int64_t col = 0; col < check->n; col++)
        if (check->col_has_terms[col]) {
            least = fminl(least, check->weights[2 * col] / check->weights[2 * col + 1]);
            most = fmaxl(most, check->weights[2 * col] / check->weights[2 * col + 1]);
        }
    return !all_true(most <= 16 * least, check->comm);
}

static int64_t least_agreeing_row(const Check *check, int weighting)
{
    const Claim *claim = &check->claim;
    Terms probe = terms_filled(check->across, (Range){0, check->n}, check->parts, 0);
    Terms errors = terms_filled(check->down, (Range){0, check->m}, check->parts, 0);
    Wide everywhere = NOTHING, with_terms = 0, worst = -1;
    for (int64_t col = 0; col < check->n; col++) {
        uint64_t bits = key_mix(key_mix(0x5eed, check->verifier->seed), (uint64_t)col);
        Wide weight = (1 + (double)(bits >> 12) * 0x1p-52) * check->weights[2 * col + weighting];
        terms_at(probe, col)[1] = bits & 1 ? weight : -weight;
        everywhere += weight * check->strassen;
        with_terms += check->col_has_terms[col] * weight * check->underflow;
    }
    // The probe's sizes are still 0 here, so the C under test cannot add to its own error bound.
    terms_add_product(check->verifier, &claim->gemm.of[OPERAND_C], -1, probe, errors, false);
    for (int64_t col = 0; col < check->n; col++)
        terms_at(probe, col)[0] = fabsl(terms_at(probe, col)[1]);
    apply(check, (Manner){0}, probe, errors);
    terms_sum(check->verifier, errors);
    int64_t worst_row = 0;
    for (int64_t row = 0; row < check->m; row++) {
        const Wide *error = terms_at(errors, row);
        Wide share = (fabsl(error[1]) + (check->parts > 2 ? fabsl(error[2]) : 0)) /
                     (error[0] + everywhere + check->row_has_terms[row] * with_terms);
        share = isnan(share) ? INFINITY : share;
        worst_row = share > worst ? row : worst_row;
        worst = fmaxl(worst, share);
    }
    return (int64_t)all_reduce_figure((double)worst_row, MPI_MAX, check->comm);
}

// Returns an entry's error over its bound, or -1 if it is not finite and overflow can explain that.
static double residual_of(const Check *check, const Wide *expected, const Wide *found)
{
    const Claim *claim = &check->claim;
    Wide error =
        fabsl(found[1] - expected[1]) + (check->parts > 2 ? fabsl(found[2] - expected[2]) : 0);
    Wide bound = check->relative *
                 (expected[0] + check->strassen +
                  (expected[0] > 0 || claim->strassen || claim->is_residual) * check->underflow);
    if (isfinite(error))
        return error == 0 ? 0 : (double)fminl(error / bound, DBL_MAX);
    // The sum can overflow before a small alpha scales it.
    Wide unscaled =
        expected[0] / (claim->gemm.alpha != 0 ? fminl(1, size_of(claim->gemm.alpha) / 2) : 1);
    return unscaled * (1 + check->relative) >= ELEMENTS[claim->gemm.of[OPERAND_C].view.type].largest
               ? -1
               : INFINITY;
}

static gridmul_verification skipped(const char *reason)
{
    return (gridmul_verification){.outcome = GRIDMUL_SKIPPED, .residual = NAN, .reason = reason};
}

// Gives every rank the largest residual, with its place.
static gridmul_verification agree(const Check *check, gridmul_verification mine, bool overflowed)
{
    MPI_Comm comm = check->comm;
    double largest[3] = {mine.residual, overflowed, mine.resolution};
    all_reduce(largest, 3, MPI_DOUBLE, MPI_MAX, comm);
    if (largest[0] <= 1 && largest[1] != 0)
        return skipped("the operands are so large that the product can overflow");
    if (largest[0] > 1) {
        mine.rank = (int)all_reduce_figure(
            mine.residual == largest[0] ? check->verifier->world->rank : INT_MAX, MPI_MIN, comm);
        all_broadcast(&mine.col, sizeof mine.col, mine.rank, comm);
    }
    mine.rank = world_name(check->verifier->world, mine.rank);
    mine.residual = largest[0];
    mine.resolution = largest[2];
    mine.outcome = largest[0] <= 1 ? GRIDMUL_PASSED : GRIDMUL_FAILED;
    return mine;
}

// Whether this rank stores the entry, or the one that it mirrors.
static bool holds(const Matrix *matrix, int64_t row, int64_t col)
{
    Range rows = triangle_rows(matrix->triangle, col);
    Part part = row >= rows.first && row < rows.end ? matrix->part : part_transposed(matrix->part);
    return axis_owner(part.rows, row) == part.rows.me && axis_owner(part.cols, col) == part.cols.me;
}

static gridmul_verification check_row(const Check *check, int64_t row)
{
    const Claim *claim = &check->claim;
    const Matrix *c = &claim->gemm.of[OPERAND_C];
    const Element *element = &ELEMENTS[c->view.type];
    Terms expected = terms_filled(check->across, (Range){0, check->n}, check->parts, 0);
    Terms found = terms_filled(check->found, expected.range, check->parts, 0);
    Terms one_row = {(Wide[]){1, 1, 0}, {row, row + 1}, check->parts};
    Matrix c_transposed = matrix_transposed(c);
    // A subnormal entry of A or B is rounded coarsely when a complex alpha multiplies it first, and
    // when it was solved for.
    bool is_coarse = cimag(claim->gemm.alpha) != 0 || claim->is_residual;
    Wide coarse = is_coarse * 2 * element->smallest / element->roundoff;
    Wide row_of_a =
        apply(check, (Manner){.transposed = true, .least_size = coarse}, one_row, expected);
    terms_sum(check->verifier, expected);
    terms_add_product(check->verifier, &c_transposed, 1, one_row, found, false);
    terms_sum(check->verifier, found);
    for (int64_t col = 0; col < check->n; col++)
        if (*terms_at(expected, col) > 0)
            *terms_at(expected, col) += coarse * size_of(claim->gemm.alpha) * row_of_a;
    Wide bounds = 0, entries = 0;
    for (int64_t col = 0; col < check->n; col++) {
        const Wide *entry = terms_at(expected, col);
        bounds += check->relative * (entry[0] + check->strassen);
        entries += fabsl(entry[1]) + (check->parts > 2 ? fabsl(entry[2]) : 0);
    }
    gridmul_verification result = {
        .row = row, .resolution = entries > 0 ? (double)fminl(bounds / entries, DBL_MAX) : 0};
    bool overflowed = false;
    for (int64_t col = 0; col < check->n; col++) {
        double residual = holds(c, row, col)
                              ? residual_of(check, terms_at(expected, col), terms_at(found, col))
                              : 0;
        overflowed |= residual < 0;
        result.col = residual > result.residual ? col : result.col;
        result.residual = fmax(result.residual, residual);
    }
    return agree(check, result, overflowed);
}

gridmul_verification verify_product(const Verifier *verifier, const Claim *claim)
{
    const Gemm *gemm = &claim->gemm;
    ElementType type = gemm->of[OPERAND_C].view.type;
    const Element *element = &ELEMENTS[type];
    Check check = {*claim,
                   verifier,
                   verifier->world->comm,
                   gemm_extent(gemm, ALONG_M),
                   gemm_extent(gemm, ALONG_N),
                   .k = gemm_extent(gemm, ALONG_K)};
    if (check.m == 0 || check.n == 0)
        return (gridmul_verification){.outcome = GRIDMUL_PASSED};
    arrange(&check, type, check.m, check.n, check.k, &(Arena){verifier->memory, 0});
    check.claim.gemm.alpha = element_round(type, gemm->alpha);
    check.claim.gemm.beta = element_round(type, gemm->beta);
    check.relative =
        (Wide)element->reals * ((Wide)(claim->sum_depth + 8) * element->roundoff +
                                (Wide)(min64(2 * check.k + 16, OWN_SUM_DEPTH)) * DBL_EPSILON / 2);
    check.underflow = (Wide)element->reals * (Wide)(check.k + 2) * element->smallest *
                      (1 + 2 * size_of(check.claim.gemm.alpha)) / check.relative;
    if (!weigh_columns(&check))
        return skipped("an operand holds inf or NaN, so the IEEE result does too");
    gridmul_verification result = check_row(&check, least_agreeing_row(&check, 0));
    if (result.outcome != GRIDMUL_PASSED || !weightings_differ(&check))
        return result;
    gridmul_verification second = check_row(&check, least_agreeing_row(&check, 1));
    return second.outcome != GRIDMUL_PASSED || second.residual > result.residual ? second : result;
}
