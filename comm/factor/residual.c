#include "comm/factor/residual.h"

#include <math.h>

#include "instrument/region.h"

typedef struct {
    Terms probe, image;        // as long as A's side
    Terms projection;          // the probe's inner product with each column's residual
    double *x_norms, *b_norms; // of each column
    Wide *row_norms, a_norm;
} Check;

static Terms take_terms(Arena *arena, int64_t length, int parts)
{
    return (Terms){arena_take(arena, length * parts * (int64_t)sizeof(Wide)), {0, length}, parts};
}

static Check arrange(ElementType type, int64_t order, int64_t columns, Arena *arena)
{
    int parts = 1 + (int)ELEMENTS[type].reals;
    Check check = {.probe = take_terms(arena, order, parts)};
    check.image = take_terms(arena, order, parts);
    check.projection = take_terms(arena, columns, parts);
    check.x_norms = arena_take(arena, columns * (int64_t)sizeof(double));
    check.b_norms = arena_take(arena, columns * (int64_t)sizeof(double));
    check.row_norms = arena_take(arena, order * (int64_t)sizeof(Wide));
    return check;
}

int64_t residual_bytes(ElementType type, int64_t order, int64_t right_hand_sides)
{
    Arena sizes = {0};
    arrange(type, order, right_hand_sides, &sizes);
    return sizes.used;
}

static Terms cleared(Terms terms)
{
    return terms_filled(terms.entries, terms.range, terms.parts, 0);
}

static Wide modulus_at(Terms terms, int64_t index)
{
    const Wide *entry = terms_at(terms, index);
    return terms.parts > 2 ? hypotl(entry[1], entry[2]) : fabsl(entry[1]);
}

// A NaN counts as infinite, so that it survives a maximum.
static Wide larger(Wide most, Wide value)
{
    return isnan(value) ? INFINITY : fmaxl(most, value);
}

static Wide largest_modulus(Terms terms)
{
    Wide most = 0;
    for (int64_t index = 0; index < terms.range.end; index++)
        most = larger(most, modulus_at(terms, index));
    return most;
}

// Returns A's infinity norm and fills in row_norms. A complex entry counts as |re| + |im|.
static Wide norm_of(const Verifier *verifier, const Matrix *a, const Check *check)
{
    Terms ones = terms_filled(check->probe.entries, check->probe.range, check->probe.parts, 1);
    Wide most = 0;
    terms_add_product(verifier, a, 1, ones, cleared(check->image), false);
    terms_sum(verifier, check->image);
    for (int64_t row = 0; row < check->image.range.end; row++)
        most = larger(most, check->row_norms[row] = terms_at(check->image, row)[0]);
    return most;
}

static double size_of(Scalar value)
{
    double re = fabs(creal(value)), im = fabs(cimag(value));
    return isnan(re + im) ? INFINITY : re > im ? re : im;
}

// Sets each column's norm to its largest real or imaginary part, which is accurate enough for
// choosing a column. Returns false if an entry is not finite.
static bool measure_columns(const Verifier *verifier, const Matrix *matrix, double *norms)
{
    View view = matrix->view;
    bool by_rows = matrix->transposed, finite = true;
    for (int64_t col = 0; col < matrix_cols(matrix); col++)
        norms[col] = 0;
    for (int64_t outer = 0; outer < (by_rows ? view.rows : view.cols); outer++)
        for (int64_t inner = 0; inner < (by_rows ? view.cols : view.rows); inner++) {
            int64_t col = by_rows ? inner : outer;
            double size = size_of(view_entry(view, by_rows ? outer : inner, col));
            norms[col] = size > norms[col] ? size : norms[col];
        }
    // No global index is less than its local one, so this overwrites nothing that has yet to move.
    for (int64_t col = view.cols - 1; col >= 0; col--) {
        double norm = norms[col];
        norms[col] = 0;
        norms[axis_global(matrix->part.cols, col)] = norm;
    }
    all_reduce(norms, matrix_cols(matrix), MPI_DOUBLE, MPI_MAX, verifier->world->comm);
    for (int64_t col = 0; col < matrix_cols(matrix); col++)
        finite &= isfinite(norms[col]) != 0;
    return finite;
}

// Below the smallest normal number, rounding no longer shrinks with the value.
static Wide scale_of(const System *system, const Check *check, Wide x_norm, Wide b_norm)
{
    Wide tiny = ELEMENTS[system->x.view.type].smallest;
    return check->a_norm * (x_norm + tiny) + b_norm + tiny;
}

static int64_t worst_column(const Verifier *verifier, const System *system, const Check *check)
{
    Matrix a = matrix_transposed(&system->a), x = matrix_transposed(&system->x),
           b = matrix_transposed(&system->b);
    Terms probe = cleared(check->probe);
    int64_t worst = 0;
    Wide most = 0;
    for (int64_t row = 0; row < probe.range.end; row++) {
        uint64_t bits = key_mix(key_mix(1, verifier->seed), (uint64_t)row);
        Wide *entry = terms_at(probe, row);
        entry[0] = 1 + (Wide)(bits >> 40) * 0x1p-24;
        entry[1] = bits & 1 ? entry[0] : -entry[0];
    }
    terms_add_product(verifier, &a, 1, probe, cleared(check->image), false);
    terms_sum(verifier, check->image);
    terms_add_product(verifier, &x, 1, check->image, cleared(check->projection), false);
    if (system->alpha != 0)
        terms_add_product(verifier, &b, -system->alpha, probe, check->projection, false);
    terms_sum(verifier, check->projection);
    for (int64_t col = 0; col < matrix_rows(&x); col++) {
        Wide b_norm = system->alpha != 0 ? (Wide)cabs(system->alpha) * check->b_norms[col] : 0;
        Wide error = larger(0, modulus_at(check->projection, col) /
                                   scale_of(system, check, check->x_norms[col], b_norm));
        worst = error > most ? col : worst;
        most = fmaxl(most, error);
    }
    // Ranks may have rounded the sums differently, so all take rank 0's choice.
    all_broadcast(&worst, sizeof worst, 0, verifier->world->comm);
    return worst;
}

// Gives every rank weight * matrix[:, col], and returns its norm.
static Wide fetch_column(const Verifier *verifier, const Matrix *matrix, Scalar weight, int64_t col,
                         Terms column)
{
    Wide one[] = {1, 1, 0};
    cleared(column);
    if (weight != 0)
        terms_add_product(verifier, matrix, weight, (Terms){one, {col, col + 1}, column.parts},
                          column, false);
    terms_sum(verifier, column);
    return largest_modulus(column);
}

// |A x| once the entries of x, which is in the probe, have been given random signs.
static Wide sum_with_random_signs(const Verifier *verifier, const System *system,
                                  const Check *check)
{
    for (int64_t row = 0; row < check->probe.range.end; row++)
        for (int part = 1; part < check->probe.parts; part++)
            terms_at(check->probe, row)[part] *= key_mix(key_mix(2, 0), (uint64_t)row) & 1 ? 1 : -1;
    terms_add_product(verifier, &system->a, 1, check->probe, cleared(check->image), false);
    terms_sum(verifier, check->image);
    return largest_modulus(check->image);
}

static Residual check_column(const Verifier *verifier, const System *system, const Check *check,
                             int64_t col)
{
    const Element *element = &ELEMENTS[system->x.view.type];
    Wide x_norm = fetch_column(verifier, &system->x, 1, col, check->probe);
    Wide b_norm = fetch_column(verifier, &system->b, -system->alpha, col, check->image), worst = 0;
    // Every rank has all of b now, and it must count once in the sum.
    if (verifier->world->rank != 0)
        cleared(check->image);
    terms_add_product(verifier, &system->a, 1, check->probe, check->image, false);
    terms_sum(verifier, check->image);
    // The size of a row's terms includes that of its b.
    for (int64_t row = 0; row < check->image.range.end; row++)
        worst = larger(worst, modulus_at(check->image, row) /
                                  (check->row_norms[row] * (x_norm + element->smallest) +
                                   terms_at(check->image, row)[0] + element->smallest));
    Wide largest = largest_modulus(check->image), scale = scale_of(system, check, x_norm, b_norm);
    Wide unit = element->roundoff * (Wide)matrix_rows(&system->a) * scale;
    double most[] = {(double)larger(0, largest / unit), (double)worst,
                     (double)(sum_with_random_signs(verifier, system, check) / scale)};
    all_reduce(most, 3, MPI_DOUBLE, MPI_MAX, verifier->world->comm);
    return (Residual){NULL,    col,    most[0], b_norm > 0 ? (double)(unit / b_norm) : 0,
                      most[1], most[2]};
}

Residual residual_measure(const Verifier *verifier, const System *system)
{
    int64_t order = matrix_rows(&system->x), columns = matrix_cols(&system->x);
    if (order == 0 || columns == 0)
        return (Residual){.skipped = "the solution has no entries"};
    Check check = arrange(system->x.view.type, order, columns, &(Arena){verifier->memory, 0});
    check.a_norm = norm_of(verifier, &system->a, &check);
    if (!isfinite(check.a_norm) ||
        (system->alpha != 0 && !measure_columns(verifier, &system->b, check.b_norms)))
        return (Residual){.skipped = "A or B holds inf or NaN"};
    if (columns == 1)
        return check_column(verifier, system, &check, 0);
    measure_columns(verifier, &system->x, check.x_norms);
    return check_column(verifier, system, &check, worst_column(verifier, system, &check));
}
