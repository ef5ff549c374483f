// A call as the program made it.
#ifndef COMM_SCALAPACK_FORTRAN_CALL_H
#define COMM_SCALAPACK_FORTRAN_CALL_H

#include <stddef.h>

#include "comm/api/gridmul.h"
#include "comm/api/routines.h"
#include "comm/scalapack/table.h"

// Arguments that its routine lacks are NULL.
typedef struct {
    FunctionId function;
    RoutineId routine;
    gridmul_type type;
    const char *name;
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

// Gives the call's sizes, and returns its multiply-adds, or for a move its entries.
__attribute__((always_inline)) static inline double call_sizes(const FortranCall *call,
                                                               int64_t sizes[SIZE_COUNT])
{
    sizes[SIZE_M] = call->m ? *call->m : 0;
    sizes[SIZE_N] = *call->n;
    sizes[SIZE_K] = call->k ? *call->k : 0;
    routine_complete_sizes(call->routine, call->side ? *call->side : 'L', sizes);
    return routine_flops(call->routine, sizes) / 2;
}

#endif
