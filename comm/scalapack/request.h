// What the drop-in's two halves tell each other.
//
// The half that programs load links no MPI, which could take the place of the program's own. It
// opens the other half, the core, privately for the first call that it handles.
#ifndef COMM_SCALAPACK_REQUEST_H
#define COMM_SCALAPACK_REQUEST_H

#include "comm/api/arguments.h"
#include "comm/scalapack/settings.h"
#include "comm/scalapack/table.h"

#define PGEMM_CORE_LIBRARY "libgridmul-pgemm-core.so"

typedef struct {
    RoutineId routine;
    const char *name;    // as "pdgemm"
    Arguments arguments; // the core points its matrices at the next three
    gridmul_matrix a, b, c;
    int m, n, k; // as the report gives them
    double terms;
    int blacs_context, rows, cols, row, col;
    int comm;         // the grid's, as a Fortran handle
    bool may_decline; // if gridmul would not win
    PgemmSettings settings;
} Request;

#define ANOTHER_MPI "another MPI or BLACS"

// Collective over the grid. Returns NULL once the call is done, or on every rank why it must be
// forwarded, with the matrices untouched.
const char *gridmul_pgemm_handle(Request *request);

#endif
