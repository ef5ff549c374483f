#include "comm/scalapack/shapes.h"

// The stored matrix of an operand that is rows x cols after op().
static gridmul_matrix stored(char op, int rows, int cols)
{
    return (gridmul_matrix){.rows = op == 'N' ? rows : cols, .cols = op == 'N' ? cols : rows};
}

static bool shape_gemm(const FortranCall *call, Request *request)
{
    (void)call;
    request->a = stored(request->arguments.transa, request->m, request->k);
    request->b = stored(request->arguments.transb, request->k, request->n);
    request->c = stored('N', request->m, request->n);
    return true;
}

static bool shape_syrk(const FortranCall *call, Request *request)
{
    request->m = *call->n;
    request->a = request->b = stored(request->arguments.transa, request->n, request->k);
    request->c = stored('N', request->n, request->n);
    return true;
}

static bool shape_sided(const FortranCall *call, Request *request)
{
    request->k = request->arguments.side == 'L' ? *call->m : *call->n;
    request->a = stored('N', request->k, request->k);
    request->b = request->c = stored('N', request->m, request->n);
    return true;
}

static bool shape_geadd(const FortranCall *call, Request *request)
{
    request->is_move = true;
    request->a = stored(request->arguments.transa, *call->m, *call->n);
    request->c = stored('N', *call->m, *call->n);
    return true;
}

static bool shape_tran(const FortranCall *call, Request *request)
{
    request->arguments.transa = call->routine == ROUTINE_TRANC ? 'C' : 'T';
    return shape_geadd(call, request);
}

static bool shape_gemr2d(const FortranCall *call, Request *request)
{
    static const float FLOATS[] = {1, 0, 0};
    static const double DOUBLES[] = {1, 0, 0};
    bool single = call->type == GRIDMUL_FLOAT32 || call->type == GRIDMUL_COMPLEX64;
    request->arguments.transa = 'N';
    request->arguments.alpha = single ? (const void *)FLOATS : DOUBLES;
    request->arguments.beta = single ? (const void *)&FLOATS[1] : &DOUBLES[1];
    return shape_geadd(call, request);
}

// Routines outside the PBLAS take only the shorter descriptor.
static bool is_short(const int *descriptor)
{
    return descriptor[DESCRIPTOR_KIND] == NINE_ENTRIES && descriptor[DESCRIPTOR_BLOCKS] > 0 &&
           descriptor[DESCRIPTOR_BLOCKS + 1] > 0;
}

// Most of them also want square blocks, and a sub-matrix that starts at the start of one.
static bool is_aligned(const int *descriptor, int row, int col)
{
    const int *blocks = descriptor + DESCRIPTOR_BLOCKS;
    return is_short(descriptor) && blocks[0] == blocks[1] && (row - 1LL) % blocks[0] == 0 &&
           (col - 1LL) % blocks[0] == 0;
}

static bool shape_getrf(const FortranCall *call, Request *request)
{
    request->k = request->m < request->n ? request->m : request->n;
    request->c = stored('N', request->m, request->n);
    return is_aligned(call->descc, *call->ic, *call->jc);
}

static bool shape_square(const FortranCall *call, Request *request)
{
    request->m = request->n;
    return shape_getrf(call, request);
}

static bool shape_sygst(const FortranCall *call, Request *request)
{
    request->arguments.inverts = *call->ibtype == 1;
    request->a = stored('N', request->n, request->n);
    request->shares_rows = request->shares_cols = true;
    return *call->ibtype >= 1 && *call->ibtype <= 3 && shape_square(call, request) &&
           is_aligned(call->desca, *call->ia, *call->ja);
}

static bool shape_stedc(const FortranCall *call, Request *request)
{
    return shape_square(call, request) && (*call->compz == 'I' || *call->compz == 'i');
}

static bool shape_ormtr(const FortranCall *call, Request *request)
{
    const int *a = call->desca + DESCRIPTOR_BLOCKS, *c = call->descc + DESCRIPTOR_BLOCKS;
    request->shares_rows = request->arguments.side == 'L';
    return shape_sided(call, request) && request->k > 0 && is_short(call->desca) &&
           is_short(call->descc) &&
           (request->shares_rows || (a[0] == c[1] && ((int64_t)*call->ia - *call->jc) % a[0] == 0));
}

#define SHAPE(name, NAME, TYPES, LIBRARY, ARGUMENTS, shape, ...) shape,

bool request_shape(const FortranCall *call, Request *request)
{
    static bool (*const SHAPES[])(const FortranCall *, Request *) = {ROUTINE_TABLE(SHAPE)};
    return SHAPES[call->routine](call, request);
}
