#include "instrument/record/replaced.h"

#include <ctype.h>
#include <string.h>
#include <strings.h>

#include "comm/scalapack/table.h"
#include "instrument/base/text.h"

#define NAME_OF(name, ...) #name,
static const char *const ROUTINES[] = {FUNCTION_TABLE(NAME_OF) DRIVER_TABLE(NAME_OF)};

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
