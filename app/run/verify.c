#include "app/run/verify.h"

#include <float.h>
#include <math.h>
#include <stdlib.h>

#include "comm/ranks/world.h"
#include "instrument/base/memory.h"
#include "instrument/region.h"
#include "kernels/integers.h"
#include "kernels/team.h"

// A value, and the sum of the sizes of the terms that made it.
typedef struct {
    double re, im, size;
} Term;

enum { BAND = 512 };

double verify_bytes(const Layout *layout)
{
    if (layout->m == 0 || layout->n == 0)
        return 0;
    return sizeof(Term) *
           (3.0 * (double)max64(layout->m, layout->n) + (double)layout->n + (double)layout->k);
}

static double size_of(Scalar value)
{
    return fabs(creal(value)) + fabs(cimag(value));
}

static Scalar value_of(Term term)
{
    return scalar_make(term.re, term.im);
}

static Matrix transposed(Matrix matrix)
{
    return (Matrix){{matrix.part.cols, matrix.part.rows}, view_transpose(matrix.view), {0}};
}

typedef struct {
    const Matrix *matrix;
    const Term *x; // NULL for all ones
    Term *y;
    double *largest; // by thread
} Application;

SPECIALISED double add_term(Term *sum, const char *entry, Term x, double sign, bool single,
                            bool is_complex)
{
    double re = real_load(entry, 0, single),
           im = is_complex ? sign * real_load(entry, 1, single) : 0;
    double size = fabs(re) + fabs(im);
    sum->re += is_complex ? re * x.re - im * x.im : re * x.re;
    if (is_complex)
        sum->im += re * x.im + im * x.re;
    sum->size += size * x.size;
    return size;
}

SPECIALISED double apply_tile(View tile, const Term *x, Term *sums, bool single, bool is_complex)
{
    double largest = 0, sign = tile.conjugate ? -1 : 1;
    int64_t size = ELEMENTS[tile.type].size;
    bool down = tile.row_stride == 1;
    for (int64_t outer = 0; outer < (down ? tile.cols : tile.rows); outer++) {
        const char *entry = down ? view_at(tile, 0, outer) : view_at(tile, outer, 0);
        Term across = {0}, weight = down ? x[outer] : across;
        double line_largest = 0;
        for (int64_t inner = 0; inner < (down ? tile.rows : tile.cols); inner++, entry += size) {
            double found = down ? add_term(&sums[inner], entry, weight, sign, single, is_complex)
                                : add_term(&across, entry, x[inner], sign, single, is_complex);
            line_largest = found > line_largest ? found : line_largest;
        }
        if (!down)
            sums[outer] = (Term){sums[outer].re + across.re, sums[outer].im + across.im,
                                 sums[outer].size + across.size};
        largest = fmax(largest, line_largest);
    }
    return largest;
}

static double apply_typed(View tile, const Term *x, Term *sums)
{
    if (ELEMENTS[tile.type].reals == 2)
        return apply_tile(tile, x, sums, ELEMENTS[tile.type].single, true);
    return tile.type == FLOAT32 ? apply_tile(tile, x, sums, true, false)
                                : apply_tile(tile, x, sums, false, false);
}

static void apply_share(void *context, int thread, int threads)
{
    const Application *job = context;
    const Matrix *matrix = job->matrix;
    int64_t end = split_start(matrix->view.rows, threads, thread + 1);
    for (int64_t row = split_start(matrix->view.rows, threads, thread); row < end; row += BAND) {
        Term sums[BAND] = {{0}}, x[BAND];
        int64_t rows = min64(BAND, end - row);
        for (int64_t col = 0; col < matrix->view.cols; col += BAND) {
            View tile = view_block(matrix->view, row, col, rows, BAND);
            for (int64_t i = 0; i < tile.cols; i++)
                x[i] = job->x ? job->x[axis_global(matrix->part.cols, col + i)] : (Term){1, 0, 1};
            job->largest[thread] = fmax(job->largest[thread], apply_typed(tile, x, sums));
        }
        for (int64_t i = 0; i < rows; i++)
            job->y[axis_global(matrix->part.rows, row + i)] = sums[i];
    }
}

// Returns matrix * x, whole on every rank. `largest` gets the size of the largest entry, which is
// infinite if any is not finite.
static Term *apply(const Claim *claim, Matrix matrix, int64_t rows, const Term *x, double *largest)
{
    Application job = {&matrix, x, allocate((size_t)rows, sizeof(Term)),
                       allocate((size_t)claim->threads, sizeof(double))};
    if (view_bytes(matrix.view) > 0)
        team_run("verify", team_size_for(view_bytes(matrix.view), claim->threads), apply_share,
                 &job);
    all_reduce(job.y, 3 * rows, MPI_DOUBLE, MPI_SUM, MPI_COMM_WORLD);
    if (largest) {
        double mine = 0;
        for (int thread = 0; thread < claim->threads; thread++)
            mine = fmax(mine, job.largest[thread]);
        for (int64_t row = 0; row < rows; row++)
            mine = isnan(job.y[row].size) ? INFINITY : mine;
        *largest = all_reduce_figure(mine, MPI_MAX, MPI_COMM_WORLD);
    }
    free(job.largest);
    return job.y;
}

static Term *row_of(Matrix matrix, int64_t row, int64_t cols)
{
    Term *terms = allocate((size_t)cols, sizeof *terms);
    bool mine = axis_owner(matrix.part.rows, row) == matrix.part.rows.me;
    for (int64_t col = 0; col < matrix.view.cols && mine && matrix.view.rows > 0; col++) {
        Scalar value = element_load(
            matrix.view.type, view_at(matrix.view, axis_count_below(matrix.part.rows, row), col));
        terms[axis_global(matrix.part.cols, col)] = (Term){
            creal(value), matrix.view.conjugate ? -cimag(value) : cimag(value), size_of(value)};
    }
    all_reduce(terms, 3 * cols, MPI_DOUBLE, MPI_SUM, MPI_COMM_WORLD);
    return terms;
}

// The scalars are rounded to the type, and parts that the result does not depend on are emptied,
// so that their NaNs do not count.
static Claim as_multiplied(Claim claim)
{
    claim.alpha = element_round(claim.c.view.type, claim.alpha);
    claim.beta = element_round(claim.c.view.type, claim.beta);
    if (claim.alpha == 0)
        claim.a.view.rows = claim.b.view.rows = 0;
    if (claim.beta == 0) {
        claim.initial_c = claim.c;
        claim.initial_c.view.rows = 0;
    }
    return claim;
}

typedef struct {
    double a, b, initial_c; // the largest entries
    double result;          // no exact entry of C can be larger
    double strassen;        // what stands in for the sum of an entry's terms in Strassen's bound
} Sizes;

// A random vector, weighted so that small columns of C count as much as large ones.
static Term *make_probe(const Claim *claim, Sizes *sizes)
{
    const Layout *layout = claim->layout;
    free(apply(claim, claim->a, layout->m, NULL, &sizes->a));
    Term *probe = apply(claim, transposed(claim->b), layout->n, NULL, &sizes->b);
    Term *initial = apply(claim, transposed(claim->initial_c), layout->n, NULL, &sizes->initial_c);
    // Strassen mixes rows and columns, so its error is bounded by the largest entries alone.
    sizes->strassen = claim->strassen ? pow(6, claim->strassen) * (sizes->a * sizes->b) *
                                            size_of(claim->alpha) * (double)layout->k
                                      : 0;
    sizes->result = 0;
    for (int64_t col = 0; col < layout->n; col++) {
        double sums = sizes->a * probe[col].size;
        double scale = size_of(claim->alpha) * sums + size_of(claim->beta) * initial[col].size +
                       sizes->strassen;
        // The floor keeps B and A times the probe finite, however small alpha or A is.
        double least = fmax(0x1p-900, 0x1p-300 * probe[col].size * fmax(1, sizes->a));
        uint64_t bits = key_mix(0x5eed, (uint64_t)col);
        double weight = (1 + (double)(bits >> 12) * 0x1p-52) / fmin(0x1p1000, fmax(scale, least));
        // The sum can overflow before a small alpha scales it.
        sizes->result = fmax(sizes->result, fmax(scale, sums));
        probe[col] = (Term){bits & 1 ? weight : -weight, 0, weight};
    }
    free(initial);
    return probe;
}

// What C should hold, from the product's part and the initial C's.
static Term combine(const Claim *claim, Term product, Term initial)
{
    Scalar value = claim->alpha * value_of(product) + claim->beta * value_of(initial);
    return (Term){creal(value), cimag(value),
                  size_of(claim->alpha) * product.size + size_of(claim->beta) * initial.size};
}

static int64_t least_agreeing_row(const Claim *claim, const Term *probe, const Sizes *sizes)
{
    const Layout *layout = claim->layout;
    Term *inner = apply(claim, claim->b, layout->k, probe, NULL);
    Term *product = apply(claim, claim->a, layout->m, inner, NULL);
    Term *initial = apply(claim, claim->initial_c, layout->m, probe, NULL);
    Term *found = apply(claim, claim->c, layout->m, probe, NULL);
    // Results that underflow are only as exact as the type's smallest number.
    double floor_size = DBL_TRUE_MIN, worst = -1;
    for (int64_t col = 0; col < layout->n; col++)
        floor_size += probe[col].size * (sizes->strassen + ELEMENTS[claim->c.view.type].smallest *
                                                               (double)(layout->k + 1));
    int64_t worst_row = 0;
    for (int64_t row = 0; row < layout->m; row++) {
        Term expected = combine(claim, product[row], initial[row]);
        double residual =
            size_of(value_of(found[row]) - value_of(expected)) / (expected.size + floor_size);
        residual = isfinite(found[row].size) && !isnan(residual) ? residual : INFINITY;
        if (residual > worst) {
            worst = residual;
            worst_row = row;
        }
    }
    free(inner);
    free(product);
    free(initial);
    free(found);
    return (int64_t)all_reduce_figure((double)worst_row, MPI_MAX, MPI_COMM_WORLD);
}

static Verification check_row(const Claim *claim, int64_t row, const Sizes *sizes)
{
    const Layout *layout = claim->layout;
    const Element *element = &ELEMENTS[claim->c.view.type];
    Term *factors = row_of(claim->a, row, layout->k);
    Term *product = apply(claim, transposed(claim->b), layout->n, factors, NULL);
    Term *initial = row_of(claim->initial_c, row, layout->n),
         *found = row_of(claim->c, row, layout->n);
    // The multiply's roundings, and this check's own in double precision.
    double relative = (double)element->reals * ((double)(claim->sum_depth + 8) * element->roundoff +
                                                (double)(layout->k + 8) * DBL_EPSILON / 2);
    // A complex alpha scales A first, where it can underflow before B scales it back.
    double underflow = (double)(layout->k + 1) * element->smallest *
                       (1 + size_of(claim->alpha) + (cimag(claim->alpha) != 0 ? sizes->b : 0));
    double bounds = 0, entries = 0;
    Verification result = {.row = row};
    for (int64_t col = 0; col < layout->n; col++) {
        Term expected = combine(claim, product[col], initial[col]);
        double rounding = relative * (expected.size + sizes->strassen);
        double residual =
            size_of(value_of(found[col]) - value_of(expected)) / (rounding + underflow);
        residual = isnan(residual) || isinf(rounding) ? INFINITY : residual;
        bounds += rounding;
        entries += size_of(value_of(expected));
        if (residual > result.residual) {
            result.residual = residual;
            result.col = col;
        }
    }
    free(factors);
    free(product);
    free(initial);
    free(found);
    result.residual = all_reduce_figure(result.residual, MPI_MAX, MPI_COMM_WORLD);
    result.resolution = bounds / entries;
    result.outcome = result.residual <= 1 ? VERIFY_PASSED : VERIFY_FAILED;
    return result;
}

static Verification skipped(const char *reason)
{
    return (Verification){.outcome = VERIFY_SKIPPED, .residual = NAN, .reason = reason};
}

Verification verify_product(const Claim *given)
{
    Claim claim = as_multiplied(*given);
    Sizes sizes;
    if (claim.layout->m == 0 || claim.layout->n == 0)
        return (Verification){.outcome = VERIFY_PASSED};
    Term *probe = make_probe(&claim, &sizes);
    Verification result = skipped("an operand holds inf or NaN, so the IEEE result does too");
    if (isfinite(sizes.a) && isfinite(sizes.b) && isfinite(sizes.initial_c)) {
        result = check_row(&claim, least_agreeing_row(&claim, probe, &sizes), &sizes);
        bool may_overflow = !(sizes.result < ELEMENTS[claim.c.view.type].largest);
        if (may_overflow && isinf(result.residual))
            result = skipped("the operands are so large that the product can overflow");
    }
    free(probe);
    return result;
}
