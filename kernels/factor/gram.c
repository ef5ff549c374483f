#include "kernels/factor/gram.h"

#include <math.h>

#include "kernels/factor/householder.h"

// How many times the rounding error in a column's sum of squares may exceed that of summing them.
static const double MOST_LOSS = 8;

// The rows below the top square are called the body. Arrays are indexed by column first.
typedef struct {
    int64_t count;
    Scalar top[MOST_GRAM_COLUMNS][MOST_GRAM_COLUMNS];
    Scalar gram[MOST_GRAM_COLUMNS][MOST_GRAM_COLUMNS]; // of the body as it now is; upper triangle
    // A column's body is a sum of multiples of the original ones. This is the sum of their norms.
    double reach[MOST_GRAM_COLUMNS];
} Columns;

static double squared(Scalar value)
{
    return creal(value) * creal(value) + cimag(value) * cimag(value);
}

static double top_squares(const Columns *columns, int64_t col, int64_t first_row)
{
    double sum = 0;
    for (int64_t row = first_row; row < columns->count; row++)
        sum += squared(columns->top[col][row]);
    return sum;
}

// False when underflow or overflow may have spoilt the Gram matrix, or an entry is not finite.
static bool load(Columns *columns, View top, View gram)
{
    const Element *element = &ELEMENTS[top.type];
    bool in_range = true;
    columns->count = top.cols;
    for (int64_t col = 0; col < top.cols; col++) {
        for (int64_t row = 0; row < top.cols; row++) {
            columns->top[col][row] = view_entry(top, row, col);
            columns->gram[col][row] = view_entry(gram, row, col);
        }
        double body = creal(columns->gram[col][col]);
        in_range &= body * element->roundoff * element->roundoff > element->smallest &&
                    body + top_squares(columns, col, 0) < element->largest * element->roundoff;
        columns->reach[col] = sqrt(fabs(body));
    }
    return in_range;
}

// Reflects the columns after `col`, and gives for each the multiple of v that it took from it.
static void reflect(Columns *columns, int64_t col, const Reflector *reflector, Scalar *multiples)
{
    Scalar *v = columns->top[col], factors[MOST_GRAM_COLUMNS], halves[MOST_GRAM_COLUMNS];
    v[col] = 1;
    for (int64_t row = col + 1; row < columns->count; row++)
        v[row] = scalar_times(reflector->scale, v[row]);
    for (int64_t later = col + 1; later < columns->count; later++) {
        Scalar *top = columns->top[later], *gram = columns->gram[later];
        Scalar dot = scalar_times(conj(reflector->scale), gram[col]);
        for (int64_t row = col; row < columns->count; row++)
            dot += scalar_times(conj(v[row]), top[row]);
        multiples[later] = scalar_times(conj(reflector->tau), dot);
        for (int64_t row = col; row < columns->count; row++)
            top[row] -= scalar_times(multiples[later], v[row]);
        // The body loses this factor times that of `col`, which is a rank-2 update of the Gram
        // matrix.
        factors[later] = scalar_times(reflector->scale, multiples[later]);
        halves[later] = gram[col] - creal(columns->gram[col][col]) / 2 * factors[later];
        for (int64_t row = col + 1; row <= later; row++)
            gram[row] -= scalar_times(halves[later], conj(factors[row])) +
                         scalar_times(factors[later], conj(halves[row]));
        columns->reach[later] += sqrt(squared(columns->reach[col] * factors[later]));
    }
    v[col] = reflector->beta;
}

int64_t reflectors_from_gram(View top, View gram, char *tau)
{
    ElementType type = top.type;
    Columns columns;
    int64_t done = 0;
    if (!load(&columns, top, gram))
        return 0;
    view_scale_columns(gram, 0);
    for (; done < top.cols; done++) {
        double tail = top_squares(&columns, done, done + 1) + creal(columns.gram[done][done]);
        if (columns.reach[done] * columns.reach[done] > MOST_LOSS * tail)
            break;
        Scalar head = columns.top[done][done], multiples[MOST_GRAM_COLUMNS];
        Reflector reflector = reflector_of(type, head, (Squares){{[MEDIUM_SQUARES] = tail}}, 0);
        reflect(&columns, done, &reflector, multiples);
        multiples[done] = head - reflector.beta;
        element_store(type, tau + done * ELEMENTS[type].size, reflector.tau);
        for (int64_t col = done; col < top.cols; col++)
            element_store(type, view_at(gram, done, col), multiples[col]);
    }
    for (int64_t col = 0; col < top.cols; col++) {
        for (int64_t row = 0; row < top.cols; row++)
            element_store(type, view_at(top, row, col), columns.top[col][row]);
        if (col >= done)
            element_store(type, view_at(gram, col, col), 1);
    }
    return done;
}
