// What the drop-in's two halves tell each other.
//
// The half that programs load links neither MPI nor BLIS, which would otherwise take the place of
// the program's own. It opens the other half privately, for the first call that it handles.
#ifndef COMM_PGEMM_REQUEST_H
#define COMM_PGEMM_REQUEST_H

#include "comm/api/gridmul.h"
#include "comm/pgemm/settings.h"

#define PGEMM_CORE_LIBRARY "libgridmul-pgemm-core.so"

typedef struct {
    char transa, transb;
    const void *alpha, *beta;
    gridmul_matrix a, b, c;
    int blacs_context, rows, cols, row, col;
    int comm;         // the grid's, as a Fortran handle
    bool is_sound;    // on this rank, whose leading dimensions are its own
    bool may_decline; // if it would not win
    PgemmSettings settings;
} Request;

#define ANOTHER_MPI "another MPI or BLACS"

// Collective over the grid. Returns NULL once the call is done, or on every rank why it must be
// forwarded, with C untouched.
const char *gridmul_pgemm_handle(const Request *request);

#endif
