// What a call must know about its matrices before it touches them. Each rank looks at its own
// parts, and the gravest finding reaches all ranks with the agreement that opens every call.
#ifndef COMM_API_HAZARDS_H
#define COMM_API_HAZARDS_H

#include "comm/summa/gemm.h"

// From the mildest to the gravest.
typedef enum {
    HAZARD_NONE,
    HAZARD_NOT_FINITE,
    HAZARD_COMPLEX_DIAGONAL,
    HAZARD_OVERLAP,
    HAZARDS
} Hazard;

// Each is a set of operands, with the bit 1 << operand for each.
typedef struct {
    unsigned inputs;         // are read, and so may not overlap the output
    unsigned outputs;        // are written too, and so may overlap nothing
    unsigned finite;         // would spread an inf or NaN to entries that do not depend on it
    unsigned real_diagonals; // are Cholesky factors
} Demands;

// Local.
Hazard hazard_find(const Matrix operands[OPERANDS], Demands demands, int threads);
// What it is, as a clause.
const char *hazard_text(Hazard hazard);

#endif
