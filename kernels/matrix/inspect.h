// Questions about the entries that a rank stores of a matrix, which a call asks before it starts.
#ifndef KERNELS_MATRIX_INSPECT_H
#define KERNELS_MATRIX_INSPECT_H

#include "kernels/matrix/triangle.h"

// The entries of a column-major view that lie in a mask.
typedef struct {
    View view;
    Mask mask;
} Entries;

// Whether any byte belongs to both. Blocks or triangles that interleave in one array do not count.
bool entries_share_memory(const Entries *first, const Entries *second);
bool entries_are_finite(const Entries *entries, int threads);
// Of the main diagonal.
bool diagonal_is_real(const Entries *entries);

#endif
