// ScaLAPACK's arguments, in the library's terms. No MPI.
#ifndef COMM_SCALAPACK_DESCRIPTORS_H
#define COMM_SCALAPACK_DESCRIPTORS_H

#include "comm/scalapack/request.h"

// A call as the program made it. Arguments that its routine lacks are NULL.
typedef struct {
    RoutineId routine;
    gridmul_type type;
    const char *name;
    double terms;
    const char *transa, *transb;
    const int *m, *n, *k;
    const void *alpha, *beta;
    void *a, *b, *c;
    const int *ia, *ja, *desca, *ib, *jb, *descb, *ic, *jc, *descc;
} FortranCall;

// Sets the request's options and sizes, and returns false, on every rank alike, for a call that is
// invalid or has a replicated operand. That includes descriptors of 8-byte integers, whose upper
// halves read as blocks of 0.
bool request_describe(const FortranCall *call, Request *request);
// The same, once the request has its grid. A leading dimension that is too short is one rank's own
// error, so it is left for the library to refuse on all of them.
bool request_fits_grid(const FortranCall *call, Request *request);

#endif
