// A call as the program made it.
#ifndef COMM_SCALAPACK_FORTRAN_CALL_H
#define COMM_SCALAPACK_FORTRAN_CALL_H

#include <stddef.h>

#include "comm/api/gridmul.h"
#include "comm/scalapack/table.h"

// Arguments that its routine lacks are NULL.
typedef struct {
    RoutineId routine;
    gridmul_type type;
    const char *name;
    double terms;
    const char *transa, *transb, *side, *uplo, *diag, *compz;
    const int *m, *n, *k, *ibtype, *ictxt;
    const void *alpha, *beta;
    void *a, *b, *c, *d, *e, *tau, *scale;
    const int *ia, *ja, *desca, *ib, *jb, *descb, *ic, *jc, *descc;
    int *ipiv, *info;
    void *work, *other_work; // the second is rwork or iwork
    const int *lwork, *other_lwork;
    size_t length1, length2, length3;
} FortranCall;

#endif
