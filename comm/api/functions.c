// The routines of gridmul.h. Each names its arguments and hands them to the frame.
#include "comm/api/frame.h"

int gridmul_gemm(gridmul_context *context, char transa, char transb, const void *alpha,
                 const gridmul_matrix *a, const gridmul_matrix *b, const void *beta,
                 gridmul_matrix *c)
{
    return call_routine(context, GEMM, &(Arguments){transa, transb, alpha, beta, a, b, .c = c});
}

int gridmul_prepare(gridmul_context *context, char transa, char transb, const void *alpha,
                    const gridmul_matrix *a, const gridmul_matrix *b, const void *beta,
                    const gridmul_matrix *c)
{
    return call_routine(context, GEMM,
                        &(Arguments){transa, transb, alpha, beta, a, b, c, .purpose = TO_PREPARE});
}

int gridmul_verify(gridmul_context *context, char transa, char transb, const void *alpha,
                   const gridmul_matrix *a, const gridmul_matrix *b, const void *beta,
                   const gridmul_matrix *initial_c, const gridmul_matrix *c)
{
    return call_routine(
        context, GEMM,
        &(Arguments){transa, transb, alpha, beta, a, b, c, initial_c, .purpose = TO_VERIFY});
}

int gridmul_syrk(gridmul_context *context, char uplo, char trans, const void *alpha,
                 const gridmul_matrix *a, const void *beta, gridmul_matrix *c)
{
    return call_routine(
        context, SYRK,
        &(Arguments){trans, .alpha = alpha, .beta = beta, .a = a, .c = c, .uplo = uplo});
}

int gridmul_herk(gridmul_context *context, char uplo, char trans, const void *alpha,
                 const gridmul_matrix *a, const void *beta, gridmul_matrix *c)
{
    return call_routine(
        context, HERK,
        &(Arguments){trans, .alpha = alpha, .beta = beta, .a = a, .c = c, .uplo = uplo});
}

int gridmul_syr2k(gridmul_context *context, char uplo, char trans, const void *alpha,
                  const gridmul_matrix *a, const gridmul_matrix *b, const void *beta,
                  gridmul_matrix *c)
{
    return call_routine(
        context, SYR2K,
        &(Arguments){trans, .alpha = alpha, .beta = beta, .a = a, .b = b, .c = c, .uplo = uplo});
}

int gridmul_her2k(gridmul_context *context, char uplo, char trans, const void *alpha,
                  const gridmul_matrix *a, const gridmul_matrix *b, const void *beta,
                  gridmul_matrix *c)
{
    return call_routine(
        context, HER2K,
        &(Arguments){trans, .alpha = alpha, .beta = beta, .a = a, .b = b, .c = c, .uplo = uplo});
}

int gridmul_symm(gridmul_context *context, char side, char uplo, const void *alpha,
                 const gridmul_matrix *a, const gridmul_matrix *b, const void *beta,
                 gridmul_matrix *c)
{
    return call_routine(
        context, SYMM,
        &(Arguments){
            .alpha = alpha, .beta = beta, .a = a, .b = b, .c = c, .side = side, .uplo = uplo});
}

int gridmul_hemm(gridmul_context *context, char side, char uplo, const void *alpha,
                 const gridmul_matrix *a, const gridmul_matrix *b, const void *beta,
                 gridmul_matrix *c)
{
    return call_routine(
        context, HEMM,
        &(Arguments){
            .alpha = alpha, .beta = beta, .a = a, .b = b, .c = c, .side = side, .uplo = uplo});
}

int gridmul_trmm(gridmul_context *context, char side, char uplo, char trans, char diag,
                 const void *alpha, const gridmul_matrix *a, gridmul_matrix *b)
{
    return call_routine(context, TRMM,
                        &(Arguments){trans, .alpha = alpha, .a = a, .c = b, .side = side,
                                     .uplo = uplo, .diag = diag});
}

int gridmul_spread(gridmul_context *context, int root, const void *whole, int64_t ld,
                   gridmul_matrix *matrix)
{
    return call_routine(context, SPREAD,
                        &(Arguments){.c = matrix, .root = root, .whole = (void *)whole, .ld = ld});
}

int gridmul_gather(gridmul_context *context, int root, void *whole, int64_t ld,
                   const gridmul_matrix *matrix)
{
    return call_routine(context, GATHER,
                        &(Arguments){.a = matrix, .root = root, .whole = whole, .ld = ld});
}

int gridmul_geadd(gridmul_context *context, char trans, const void *alpha, const gridmul_matrix *a,
                  const void *beta, gridmul_matrix *c)
{
    return call_routine(context, GEADD,
                        &(Arguments){trans, .alpha = alpha, .beta = beta, .a = a, .c = c});
}

int gridmul_trsm(gridmul_context *context, char side, char uplo, char trans, char diag,
                 const void *alpha, const gridmul_matrix *a, gridmul_matrix *b)
{
    return call_routine(context, TRSM,
                        &(Arguments){trans, .alpha = alpha, .a = a, .c = b, .side = side,
                                     .uplo = uplo, .diag = diag});
}

int gridmul_potrf(gridmul_context *context, char uplo, gridmul_matrix *a)
{
    return call_routine(context, POTRF, &(Arguments){.c = a, .uplo = uplo});
}

int gridmul_potrs(gridmul_context *context, char uplo, const gridmul_matrix *a, gridmul_matrix *b)
{
    return call_routine(context, POTRS, &(Arguments){.a = a, .c = b, .uplo = uplo});
}

int gridmul_getrf(gridmul_context *context, gridmul_matrix *a, int64_t *pivots)
{
    return call_routine(context, GETRF, &(Arguments){.c = a, .pivots = pivots});
}

int gridmul_getrs(gridmul_context *context, char trans, const gridmul_matrix *a,
                  const int64_t *pivots, gridmul_matrix *b)
{
    return call_routine(context, GETRS,
                        &(Arguments){trans, .a = a, .c = b, .pivots = (int64_t *)pivots});
}

int gridmul_gecon(gridmul_context *context, const gridmul_matrix *a, const gridmul_matrix *factors,
                  const int64_t *pivots, double *rcond, double *growth)
{
    return call_routine(
        context, GECON,
        &(Arguments){
            .a = a, .c = factors, .pivots = (int64_t *)pivots, .rcond = rcond, .growth = growth});
}

int gridmul_pocon(gridmul_context *context, char uplo, const gridmul_matrix *a,
                  const gridmul_matrix *factor, double *rcond)
{
    return call_routine(context, POCON,
                        &(Arguments){.a = a, .c = factor, .uplo = uplo, .rcond = rcond});
}

int gridmul_heev(gridmul_context *context, char uplo, gridmul_matrix *a, int64_t first,
                 int64_t count, void *values, gridmul_matrix *vectors)
{
    return call_routine(
        context, HEEV,
        &(Arguments){
            .a = vectors, .c = a, .uplo = uplo, .values = values, .first = first, .count = count});
}

int gridmul_hegv(gridmul_context *context, char uplo, gridmul_matrix *a, gridmul_matrix *b,
                 int64_t first, int64_t count, void *values, gridmul_matrix *vectors)
{
    return call_routine(context, HEGV,
                        &(Arguments){.a = vectors,
                                     .b = b,
                                     .c = a,
                                     .uplo = uplo,
                                     .kind = 1,
                                     .values = values,
                                     .first = first,
                                     .count = count});
}

int gridmul_geqrf(gridmul_context *context, gridmul_matrix *a, void *tau)
{
    return call_routine(context, GEQRF, &(Arguments){.c = a, .tau = tau});
}

int gridmul_unmqr(gridmul_context *context, char side, char trans, const gridmul_matrix *a,
                  const void *tau, gridmul_matrix *c)
{
    return call_routine(context, UNMQR,
                        &(Arguments){trans, .a = a, .c = c, .side = side, .tau = (void *)tau});
}

int gridmul_ungqr(gridmul_context *context, gridmul_matrix *a, const void *tau)
{
    return call_routine(context, UNGQR,
                        &(Arguments){.c = a, .tau = (void *)tau, .count = a ? a->cols : 0});
}

int gridmul_gels(gridmul_context *context, char trans, gridmul_matrix *a, gridmul_matrix *b)
{
    return call_routine(context, GELS, &(Arguments){trans, .a = a, .c = b});
}

int gridmul_gesvd(gridmul_context *context, gridmul_matrix *a, void *values, gridmul_matrix *u,
                  gridmul_matrix *vt)
{
    return call_routine(context, GESVD, &(Arguments){.a = u, .b = vt, .c = a, .values = values});
}
