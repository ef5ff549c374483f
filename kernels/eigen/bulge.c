#include "kernels/eigen/bulge.h"

#include <string.h>

#include "kernels/factor/householder.h"

enum { HALF = BAND_REALS / 2 };

SPECIALISED int64_t width_of(bool is_complex)
{
    return is_complex ? HALF : BAND_REALS;
}

SPECIALISED Scalar entry_of(const Slots *slots, int64_t slot, bool is_complex)
{
    return scalar_make(slots->parts[slot], is_complex ? slots->parts[HALF + slot] : 0);
}

SPECIALISED void set_entry(Slots *slots, int64_t slot, Scalar value, bool is_complex)
{
    slots->parts[slot] = creal(value);
    if (is_complex)
        slots->parts[HALF + slot] = cimag(value);
}

// y += factor * x
SPECIALISED void add_scaled(Slots *restrict y, Scalar factor, const Slots *restrict x,
                            bool is_complex)
{
    double re = creal(factor), im = cimag(factor);
    for (int i = 0; i < BAND_REALS; i++)
        y->parts[i] += re * x->parts[i];
    for (int i = 0; i < HALF && is_complex; i++) {
        y->parts[i] -= im * x->parts[HALF + i];
        y->parts[HALF + i] += im * x->parts[i];
    }
}

SPECIALISED double add_up(const double terms[8])
{
    return (terms[0] + terms[4] + (terms[2] + terms[6])) +
           (terms[1] + terms[5] + (terms[3] + terms[7]));
}

// x^H y
SPECIALISED Scalar dot(const Slots *x, const Slots *y, bool is_complex)
{
    double re[8] = {0}, im[8] = {0};
    for (int first = 0; first < HALF; first += 8)
#pragma omp simd
        for (int lane = 0; lane < 8; lane++) {
            int i = first + lane;
            re[lane] += x->parts[i] * y->parts[i] + x->parts[HALF + i] * y->parts[HALF + i];
            if (is_complex)
                im[lane] += x->parts[i] * y->parts[HALF + i] - x->parts[HALF + i] * y->parts[i];
        }
    return scalar_make(add_up(re), is_complex ? add_up(im) : 0);
}

SPECIALISED Scalar times(Scalar first, Scalar second, bool is_complex)
{
    double a = creal(first), b = cimag(first), c = creal(second), d = cimag(second);
    return is_complex ? scalar_make(a * c - b * d, a * d + b * c) : a * c;
}

// The reflector whose adjoint takes `column` to a multiple of the unit vector of `slot`. Returns
// that multiple.
static double reflect(Handover *reflector, Slots column, int64_t slot, bool is_complex)
{
    Scalar head = entry_of(&column, slot, is_complex);
    View parts = view_dense(column.parts, FLOAT64, BAND_REALS, 1);
    set_entry(&column, slot, 0, is_complex);
    Reflector found = reflector_of(COMPLEX128, head, column_squares(parts), 0);
    if (found.lift != 1)
        view_scale_columns(parts, found.lift);
    *reflector = (Handover){.last = found.tau};
    add_scaled(&reflector->vector, found.scale, &column, is_complex);
    set_entry(&reflector->vector, slot, 1, is_complex);
    return found.beta;
}

SPECIALISED Slots multiply(const Slots *matrix, Scalar factor, const Slots *v, bool is_complex)
{
    Slots sum = {0}, result = {0};
    for (int64_t col = 0; col < width_of(is_complex); col++)
        add_scaled(&sum, entry_of(v, col, is_complex), &matrix[col], is_complex);
    add_scaled(&result, factor, &sum, is_complex);
    return result;
}

// D = H^H D H = D - v w^H - w v^H, and B = H'^H B H, where H' clears B H's first column.
SPECIALISED void chase(Window *window, int64_t slot, Handover *reflector, bool is_complex)
{
    const Slots v = reflector->vector;
    Scalar tau = reflector->last;
    Slots w = multiply(window->diagonal, tau, &v, is_complex);
    add_scaled(&w, -0.5 * creal(times(tau, dot(&w, &v, is_complex), is_complex)), &v, false);
    for (int64_t col = 0; col < width_of(is_complex); col++) {
        Slots column = window->diagonal[col];
        add_scaled(&column, -conj(entry_of(&w, col, is_complex)), &v, is_complex);
        add_scaled(&column, -conj(entry_of(&v, col, is_complex)), &w, is_complex);
        window->diagonal[col] = column;
    }
    const Slots y = multiply(window->below, -tau, &v, is_complex);
    add_scaled(&window->below[slot], 1, &y, false);
    double beta = reflect(reflector, window->below[slot], slot, is_complex);
    const Slots next = reflector->vector;
    Scalar of_y = dot(&next, &y, is_complex), factor = -conj(reflector->last), weights[BAND_REALS];
    for (int64_t col = 0; col < width_of(is_complex); col++)
        weights[col] = times(factor,
                             dot(&next, &window->below[col], is_complex) +
                                 times(conj(entry_of(&v, col, is_complex)), of_y, is_complex),
                             is_complex);
    for (int64_t col = 0; col < width_of(is_complex); col++) {
        Slots column = window->below[col];
        add_scaled(&column, conj(entry_of(&v, col, is_complex)), &y, is_complex);
        add_scaled(&column, weights[col], &next, is_complex);
        window->below[col] = column;
    }
    set_entry(&window->below[slot], slot, beta, is_complex);
}

SIMD_CLONES static void chase_in_type(Window *window, bool is_complex, int64_t slot,
                                      Handover *reflector)
{
    if (is_complex)
        chase(window, slot, reflector, true);
    else
        chase(window, slot, reflector, false);
}

void window_chase(Window *window, bool is_complex, int64_t slot, Handover *reflector)
{
    chase_in_type(window, is_complex, slot, reflector);
}

void window_load(Window *window, View block)
{
    bool is_complex = ELEMENTS[block.type].reals == 2;
    int64_t width = band_width(block.type);
    memset(window, 0, sizeof *window);
    for (int64_t col = 0; col < block.cols; col++)
        for (int64_t row = col; row < min64(block.rows, col + width + 1); row++) {
            Scalar value =
                row == col ? creal(view_entry(block, row, col)) : view_entry(block, row, col);
            if (row < width) {
                set_entry(&window->diagonal[col], row, value, is_complex);
                set_entry(&window->diagonal[row], col, conj(value), is_complex);
            } else {
                set_entry(&window->below[col], row - width, value, is_complex);
            }
        }
}

void column_load(Handover *column, View entries)
{
    int64_t width = band_width(entries.type);
    *column = (Handover){.last = view_entry(entries, width, 0)};
    for (int64_t row = 0; row < width; row++)
        set_entry(&column->vector, (row + width - 1) % width, view_entry(entries, row, 0),
                  ELEMENTS[entries.type].reals == 2);
}

void bulge_start(Handover *column, bool is_complex, int64_t slot, double *d, double *e)
{
    Slots tail = column->vector;
    *d = tail.parts[slot];
    set_entry(&tail, slot, column->last, is_complex);
    *e = reflect(column, tail, (slot + 1) % width_of(is_complex), is_complex);
}

void window_give(const Window *window, bool is_complex, int64_t slot, Handover *column)
{
    *column = (Handover){window->diagonal[slot], entry_of(&window->below[slot], slot, is_complex)};
}

// The first row of the block below becomes the last row of the block on the diagonal.
void window_take(Window *window, bool is_complex, int64_t slot, const Handover *column)
{
    for (int64_t col = 0; col < width_of(is_complex); col++) {
        Scalar value = entry_of(&window->below[col], slot, is_complex);
        set_entry(&window->diagonal[col], slot, value, is_complex);
        set_entry(&window->diagonal[slot], col, conj(value), is_complex);
        set_entry(&window->below[col], slot, 0, is_complex);
    }
    set_entry(&window->diagonal[slot], slot, column->vector.parts[slot], is_complex);
    window->below[slot] = column->vector;
    set_entry(&window->below[slot], slot, column->last, is_complex);
}

void handover_store(const Handover *reflector, int64_t slot, ElementType type, char *entries)
{
    const Element *element = &ELEMENTS[type];
    int64_t width = band_width(type);
    for (int64_t part = 0; part < element->reals; part++)
        for (int64_t index = 0; index < width; index++)
            real_store(entries, index * element->reals + part, element->single,
                       reflector->vector.parts[part * HALF + ((slot + index) & (width - 1))]);
}
