#include "kernels/matrix/element.h"

#include <float.h>

const Element ELEMENTS[ELEMENT_TYPES] = {
    [FLOAT32] = {"float32", 4, 1, true, FLT_EPSILON / 2, FLT_MIN, FLT_MAX},
    [FLOAT64] = {"float64", 8, 1, false, DBL_EPSILON / 2, DBL_MIN, DBL_MAX},
    [COMPLEX64] = {"complex64", 8, 2, true, FLT_EPSILON / 2, FLT_MIN, FLT_MAX},
    [COMPLEX128] = {"complex128", 16, 2, false, DBL_EPSILON / 2, DBL_MIN, DBL_MAX},
};

ElementType element_type(bool single, bool is_complex)
{
    if (is_complex)
        return single ? COMPLEX64 : COMPLEX128;
    return single ? FLOAT32 : FLOAT64;
}

double element_flops(ElementType type, int64_t m, int64_t n, int64_t k)
{
    return (ELEMENTS[type].reals == 2 ? 8.0 : 2.0) * (double)m * (double)n * (double)k;
}

Scalar element_round(ElementType type, Scalar value)
{
    // GCC 12 vectorises the pair of conversions and then drops them, unless they go through memory.
    volatile float parts[2] = {(float)creal(value), (float)cimag(value)};
    return ELEMENTS[type].single ? scalar_make(parts[0], parts[1]) : value;
}
