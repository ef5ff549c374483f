// Copies a view into micro-kernel layout.
//
// Complex products run on the real micro-kernel (Van Zee's 1m method). A sliver of B^T holds a
// column's real parts and then its imaginary parts, and a sliver of A holds a and i * a.
#ifndef KERNELS_PRODUCT_PACK_H
#define KERNELS_PRODUCT_PACK_H

#include "kernels/matrix/panel.h"

// How a complex A is folded with the rest of the product.
typedef struct {
    Scalar alpha;
    bool conjugate_b;
} Expansion;

// The real factor that is left to the micro-kernel. Of a complex alpha, A takes only a part of size
// near 1, which can neither overflow it nor make it vanish.
double kernel_alpha(Scalar alpha, ElementType type);

// `expansion` is set for a complex A only.
void pack(Slivers to, View from, const Expansion *expansion);
void pack_parallel(Slivers to, View from, int threads);
// Undoes that.
void unpack_parallel(View to, Slivers from, int threads);

#endif
