// The steps of Lang's bulge chasing, which takes a Hermitian band matrix to tridiagonal form.
//
// A sweep eliminates one column, and chases the bulge that this makes down the band. Its k-th step
// works in a window of b columns: a block on the diagonal, and the block below that. From sweep to
// sweep each window slides on by a column, which it gets from the next window. Rather than move its
// entries, a window gives the new row and column the slot of those that have left it. So every step
// works on the same b x b arrays, in double precision, and takes 14 b^2 flops if they are real.
#ifndef KERNELS_EIGEN_BULGE_H
#define KERNELS_EIGEN_BULGE_H

#include "kernels/matrix/simd.h"
#include "kernels/matrix/view.h"

// A band is this many reals wide: 64 real entries, or 32 complex ones.
enum { BAND_REALS = 64 };

static inline int64_t band_width(ElementType type)
{
    return BAND_REALS / ELEMENTS[type].reals;
}

// By slot. Of complex entries, it has all real parts and then all imaginary parts.
typedef struct {
    _Alignas(CACHE_LINE) double parts[BAND_REALS];
} Slots;

typedef struct {
    Slots diagonal[BAND_REALS], below[BAND_REALS]; // by column; the first has both triangles
} Window;

// A reflector with its tau, or the first column of a window with the one entry below its block.
typedef struct {
    Slots vector;
    Scalar last;
} Handover;

// Fills a window for the first sweep, from its 2 b x b block of the lower triangle.
void window_load(Window *window, View block);
// The matrix's first column, as if it had left the first window from the last slot.
void column_load(Handover *column, View entries);
// The reflector for a column that has left the first window, after a sweep that started in `slot`.
// Gives that column's entries of the tridiagonal matrix.
void bulge_start(Handover *column, bool is_complex, int64_t slot, double *d, double *e);
// Applies the reflector, and replaces it by that for the next window. `slot` has the first column.
void window_chase(Window *window, bool is_complex, int64_t slot, Handover *reflector);
// That column leaves the window, and then the next window's takes its slot.
void window_give(const Window *window, bool is_complex, int64_t slot, Handover *column);
void window_take(Window *window, bool is_complex, int64_t slot, const Handover *column);
// Stores the entries of a reflector in their order, in `type`.
void handover_store(const Handover *reflector, int64_t slot, ElementType type, char *entries);

#endif
