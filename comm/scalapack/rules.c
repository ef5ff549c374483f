#include "comm/scalapack/rules.h"

#include <ctype.h>

static bool is_letter(const char *option, char letter)
{
    return option && toupper((unsigned char)*option) == letter;
}

static bool as_given(const FortranCall *call, Request *request)
{
    (void)call;
    (void)request;
    return true;
}

static bool as_tran(const FortranCall *call, Request *request)
{
    request->arguments.transa = call->function == FUNCTION_tranc ? 'C' : 'T';
    return true;
}

static bool as_gemr2d(const FortranCall *call, Request *request)
{
    static const float FLOATS[] = {1, 0, 0};
    static const double DOUBLES[] = {1, 0, 0};
    bool single = call_is_single(call);
    request->arguments.transa = 'N';
    request->arguments.alpha = single ? (const void *)FLOATS : DOUBLES;
    request->arguments.beta = single ? (const void *)&FLOATS[1] : &DOUBLES[1];
    return true;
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

static bool aligned(const FortranCall *call, Request *request)
{
    (void)request;
    return is_aligned(call->descc, *call->ic, *call->jc);
}

static bool as_sygst(const FortranCall *call, Request *request)
{
    request->arguments.kind = *call->ibtype;
    request->shares_rows = request->shares_cols = true;
    return *call->ibtype >= 1 && *call->ibtype <= 3 && aligned(call, request) &&
           is_aligned(call->desca, *call->ia, *call->ja);
}

static bool as_stedc(const FortranCall *call, Request *request)
{
    return aligned(call, request) && is_letter(call->compz, 'I');
}

static bool as_ormtr(const FortranCall *call, Request *request)
{
    const int *a = call->desca + DESCRIPTOR_BLOCKS, *c = call->descc + DESCRIPTOR_BLOCKS;
    request->shares_rows = request->arguments.side == 'L';
    return request->k > 0 && is_short(call->desca) && is_short(call->descc) &&
           (request->shares_rows || (a[0] == c[1] && ((int64_t)*call->ia - *call->jc) % a[0] == 0));
}

// For the routines below, the question about workspace draws ScaLAPACK's own error for whatever
// else is invalid.
static bool as_geqrf(const FortranCall *call, Request *request)
{
    request->arguments.count = request->k;
    return is_short(call->descc) && (!call->desca || is_short(call->desca));
}

static bool as_gesvd(const FortranCall *call, Request *request)
{
    request->omits[OPERAND_A] = !is_letter(call->jobz, 'V');
    request->omits[OPERAND_B] = !is_letter(call->jobvt, 'V');
    request->arguments.values = call->w;
    return request->k > 0 && is_short(call->descc);
}

static bool as_syev(const FortranCall *call, Request *request)
{
    bool by_index = is_letter(call->range, 'I');
    request->is_by_value = is_letter(call->range, 'V');
    request->arguments.kind = call->ibtype ? *call->ibtype : 0;
    request->arguments.first = by_index ? *call->il - 1LL : 0;
    request->arguments.count = (by_index ? *call->iu : *call->n) - request->arguments.first;
    request->arguments.values = call->w;
    request->omits[OPERAND_A] = !is_letter(call->jobz, 'V');
    return request->n > 0 && aligned(call, request);
}

#define RULE(name, symbols, routine, ARGUMENTS, rule, ...) rule,

bool request_follow_rule(const FortranCall *call, Request *request)
{
    static bool (*const RULES[])(const FortranCall *, Request *) = {FUNCTION_TABLE(RULE)};
    return RULES[call->function](call, request);
}
