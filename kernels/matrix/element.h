// The four element types, as rows of a table.
#ifndef KERNELS_MATRIX_ELEMENT_H
#define KERNELS_MATRIX_ELEMENT_H

#include <complex.h>
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#include "kernels/matrix/simd.h"

typedef enum { FLOAT32, FLOAT64, COMPLEX64, COMPLEX128, ELEMENT_TYPES } ElementType;

// Holds a value of any element type exactly.
typedef double complex Scalar;

typedef struct {
    const char *name;
    int64_t size;  // bytes
    int64_t reals; // 2 for complex types
    bool single;   // made of floats, not doubles
    double roundoff, smallest, largest;
} Element;

extern const Element ELEMENTS[ELEMENT_TYPES];

ElementType element_type(bool single, bool is_complex);
double element_flops(ElementType type, int64_t m, int64_t n, int64_t k);
// `value` as the type would hold it.
Scalar element_round(ElementType type, Scalar value);

// Unlike re + im * I, this keeps an infinite part from turning the other into NaN.
SPECIALISED Scalar scalar_make(double re, double im)
{
    union {
        double parts[2];
        Scalar value;
    } scalar = {{re, im}};
    return scalar.value;
}

// A real factor multiplies each part by itself, so that an infinite part does not spoil the other.
SPECIALISED Scalar scalar_times(Scalar factor, Scalar value)
{
    double x = creal(factor), y = cimag(factor), re = creal(value), im = cimag(value);
    return y == 0 ? scalar_make(x * re, x * im) : scalar_make(x * re - y * im, x * im + y * re);
}

SPECIALISED double real_load(const void *data, int64_t index, bool single)
{
    return single ? (double)((const float *)data)[index] : ((const double *)data)[index];
}

SPECIALISED void real_store(void *data, int64_t index, bool single, double value)
{
    if (single)
        ((float *)data)[index] = (float)value;
    else
        ((double *)data)[index] = value;
}

static inline Scalar element_load(ElementType type, const void *address)
{
    const Element *element = &ELEMENTS[type];
    return scalar_make(real_load(address, 0, element->single),
                       element->reals == 2 ? real_load(address, 1, element->single) : 0);
}

static inline void element_store(ElementType type, void *address, Scalar value)
{
    const Element *element = &ELEMENTS[type];
    real_store(address, 0, element->single, creal(value));
    if (element->reals == 2)
        real_store(address, 1, element->single, cimag(value));
}

#endif
