// Copies a view into micro-kernel layout.
//
// Complex products run on the real micro-kernel (Van Zee's 1m method). A sliver of B^T holds a
// column's real parts and then its imaginary parts, and a sliver of A holds a and i * a.
#ifndef KERNELS_PRODUCT_PACK_H
#define KERNELS_PRODUCT_PACK_H

#include "kernels/matrix/panel.h"

// Packing a complex A also applies these, because the real micro-kernel cannot.
typedef struct {
    Scalar alpha;
    bool conjugate_b;
} Expansion;

// Returns the real factor of alpha that the micro-kernel applies. Of a complex alpha, packing
// applies the rest to A; that has a size near 1, so it can neither overflow A nor make it vanish.
double kernel_alpha(Scalar alpha, ElementType type);

// `expansion` is set for a complex A only.
void pack(Slivers to, View from, const Expansion *expansion);
void pack_parallel(Slivers to, View from, int threads);
void unpack_parallel(View to, Slivers from, int threads);

#endif
