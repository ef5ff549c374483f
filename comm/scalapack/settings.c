#include "comm/scalapack/settings.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>

#include "comm/scalapack/table.h"
#include "instrument/base/parse.h"

static const char *value_of(const char *variable, const char *fallback)
{
    const char *value = getenv(variable);
    return value && value[0] ? value : fallback;
}

static int64_t choice_of(const char *variable, const char *choices, const char *fallback,
                         Status *status)
{
    int64_t index;
    if (!parse_choice(choices, value_of(variable, fallback), &index))
        status_set(status, EXIT_INPUT, "%s='%.60s' is not valid: expected one of %s", variable,
                   value_of(variable, fallback), choices);
    return index;
}

#define NAME_OF(name, ...) "|" #name

// Names have no type letter, and go between commas or spaces.
static uint64_t skipped_routines(Status *status)
{
    static const char NAMES[] = FUNCTION_TABLE(NAME_OF), SEPARATORS[] = ", ";
    const char *text = value_of("GRIDMUL_PGEMM_SKIP", "");
    uint64_t skipped = 0;
    for (size_t length; text += strspn(text, SEPARATORS), (length = strcspn(text, SEPARATORS)) > 0;
         text += length) {
        char name[64];
        int64_t row;
        snprintf(name, sizeof name, "%.*s", (int)length, text);
        if (parse_choice(NAMES + 1, name, &row))
            skipped |= (uint64_t)1 << row;
        else
            status_set(status, EXIT_INPUT,
                       "GRIDMUL_PGEMM_SKIP names '%s': expected some of %s, as trsm,getrf", name,
                       NAMES + 1);
    }
    return skipped;
}

bool pgemm_settings_read(PgemmSettings *settings, Status *status)
{
    const char *memory = value_of("GRIDMUL_PGEMM_MEMORY", "auto");
    *settings =
        (PgemmSettings){.mode = choice_of("GRIDMUL_PGEMM", "off|auto|always", "auto", status),
                        .verify = choice_of("GRIDMUL_PGEMM_VERIFY", "off|on", "off", status),
                        .skipped = skipped_routines(status)};
    if (strcasecmp(memory, "auto") != 0 &&
        (!parse_bytes(memory, &settings->memory) || settings->memory < 1))
        status_set(
            status, EXIT_INPUT,
            "GRIDMUL_PGEMM_MEMORY='%.60s' is not valid: expected a size such as 2GiB, or auto",
            memory);
    return status->code == 0;
}
