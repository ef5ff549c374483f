// ScaLAPACK's arguments, in the library's terms. No MPI.
#ifndef COMM_PGEMM_DESCRIPTORS_H
#define COMM_PGEMM_DESCRIPTORS_H

#include "comm/pgemm/request.h"

// A sub-matrix, as ScaLAPACK takes one. Its indices start at 1.
typedef struct {
    void *data;
    const int *row, *col, *descriptor;
} Argument;

typedef struct {
    gridmul_type type;
    const char *transa, *transb;
    const int *m, *n, *k;
    const void *alpha, *beta;
    Argument a, b, c;
} Arguments;

// False, on every rank alike, for a call that is invalid or has a replicated operand. That includes
// descriptors of 8-byte integers, whose upper halves read as blocks of 0.
bool request_describe(const Arguments *arguments, Request *request);
// The same, once the request has its grid. Also sets `is_sound`.
bool request_fits_grid(const Arguments *arguments, Request *request);

#endif
