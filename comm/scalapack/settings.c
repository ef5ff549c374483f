#include "comm/scalapack/settings.h"

#include <stdlib.h>
#include <strings.h>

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

bool pgemm_settings_read(PgemmSettings *settings, Status *status)
{
    const char *memory = value_of("GRIDMUL_PGEMM_MEMORY", "auto");
    *settings =
        (PgemmSettings){.mode = choice_of("GRIDMUL_PGEMM", "off|auto|always", "auto", status),
                        .verify = choice_of("GRIDMUL_PGEMM_VERIFY", "off|on", "off", status)};
    if (strcasecmp(memory, "auto") != 0 &&
        (!parse_bytes(memory, &settings->memory) || settings->memory < 1))
        status_set(
            status, EXIT_INPUT,
            "GRIDMUL_PGEMM_MEMORY='%.60s' is not valid: expected a size such as 2GiB, or auto",
            memory);
    return status->code == 0;
}
