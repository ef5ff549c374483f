#include "instrument/record/replaced.h"

#include <ctype.h>
#include <string.h>
#include <strings.h>

#include "instrument/base/text.h"

static const char *const ROUTINES[] = {
    "gemm", "syrk", "herk", "syr2k", "her2k", "symm", "hemm", "trmm", "tran", "tranu", "tranc",
    "geadd", "gemr2d", "trsm", "potrf", "getrf", "trtri", "lauum", "sygst", "hegst", "syngst",
    "hengst", "sytrd", "hetrd", "syntrd", "hentrd", "stedc", "ormtr", "unmtr",
    // The drivers stay ScaLAPACK's, and gain by calling those.
    "gesv", "posv", "potrs", "getrs", "potri", "getri", "syev", "syevd", "syevx", "syevr", "heev",
    "heevd", "heevx", "heevr", "sygvx", "hegvx"};

// Of a routine's aliases in MKL, the one that is found may be in capitals or lack the underscore.
bool drop_in_replaces(const char *symbol)
{
    if (tolower((unsigned char)symbol[0]) != 'p' || !symbol[1] || !strchr("sdczSDCZ", symbol[1]))
        return false;
    const char *name = symbol + 2;
    size_t length = strlen(name) - text_ends_with(name, "_");
    for (int i = 0; i < COUNT_OF(ROUTINES); i++)
        if (strlen(ROUTINES[i]) == length && strncasecmp(name, ROUTINES[i], length) == 0)
            return true;
    return false;
}
