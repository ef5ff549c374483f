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
    const char *transa, *transb, *side, *uplo, *diag, *compz, *range;
    const char *jobz, *jobvt; // whether `a` and `b` are to get vectors
    const int *m, *n, *k, *ibtype, *ictxt, *il, *iu;
    const void *alpha, *beta, *vl, *vu, *abstol, *orfac;
    void *a, *b, *c, *d, *e, *tau, *scale, *w, *gap;
    const int *ia, *ja, *desca, *ib, *jb, *descb, *ic, *jc, *descc;
    int *ipiv, *info, *nz, *ifail, *iclustr;
    int *found; // the m of an eigensolver
    void *work, *rwork, *iwork;
    const int *lwork, *lrwork, *liwork;
    size_t length1, length2, length3;
} FortranCall;

static inline bool call_is_single(const FortranCall *call)
{
    return call->type == GRIDMUL_FLOAT32 || call->type == GRIDMUL_COMPLEX64;
}

// Gives the call's sizes, and returns its multiply-adds, or for a move its entries.
__attribute__((always_inline)) static inline double call_sizes(const FortranCall *call,
                                                               int64_t sizes[SIZE_COUNT])
{
    sizes[SIZE_M] = call->m ? *call->m : 0;
    sizes[SIZE_N] = *call->n;
    sizes[SIZE_K] = call->k ? *call->k : 0;
    routine_complete_sizes(call->routine, call->side ? *call->side : 'L', sizes);
    return routine_flops(call->routine, call->side ? *call->side : 'L', sizes) / 2;
}

#endif
