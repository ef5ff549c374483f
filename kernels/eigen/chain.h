// The reflectors that one window of bulge.h applies, sweep after sweep, form a chain: each starts
// one row below the one before. This multiplies by a chain, four reflectors at a time, so that each
// entry that is loaded gets 16 flops. It takes 4 b flops for each reflector and real vector.
#ifndef KERNELS_EIGEN_CHAIN_H
#define KERNELS_EIGEN_CHAIN_H

#include "kernels/eigen/bulge.h"

// A link holds, as entries of the matrix's type: three zeros, its reflector's entries, three zeros,
// its tau, and the inner products of its reflector with the next three.
enum { LINKS_AT_ONCE = 4, LINK_PADDING = LINKS_AT_ONCE - 1, LINK_EXTRAS = 3 * LINK_PADDING + 1 };

static inline int64_t link_bytes(ElementType type)
{
    return (band_width(type) + LINK_EXTRAS) * ELEMENTS[type].size;
}

// A chain must start as zeros, and have room for a multiple of LINKS_AT_ONCE links.
void link_store(char *link, ElementType type, const Handover *reflector, int64_t slot);
// Adds the inner products, once all links are stored.
void chain_finish(char *chain, ElementType type, int64_t links);
// z = H(0) H(1) ... z, where z is stored by rows. It has the rows that the last links reach, and
// each row has room up to a multiple of CACHE_LINE bytes.
void chain_apply(const char *chain, int64_t links, View z, int threads);

#endif
