// Moving a matrix between the root's whole copy and the ranks' parts.
#ifndef COMM_LAYOUT_SPREAD_H
#define COMM_LAYOUT_SPREAD_H

#include "comm/layout/matrix.h"
#include "comm/ranks/world.h"

// Each rank's staging area. Data moves in chunks, so no message outgrows MPI's int counts.
enum { STAGING_BYTES = 2 << 20 };

// How an operand of a layout is stored, and the staging area to move it through.
typedef struct {
    const World *world;
    const Layout *layout;
    Operand operand;
    bool transposed;
    char *staging;
} Spreading;

// Both are collective. `whole` is used on the root only.
void matrix_spread(const Spreading *spreading, const Matrix *whole, const Matrix *mine);
void matrix_gather(const Spreading *spreading, const Matrix *whole, const Matrix *mine);

#endif
