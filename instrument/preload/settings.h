// The environment variables through which `gridmul profile` instructs the preloaded library.
#ifndef INSTRUMENT_PRELOAD_SETTINGS_H
#define INSTRUMENT_PRELOAD_SETTINGS_H

#include <stdlib.h>

#include "instrument/base/output_file.h"
#include "instrument/base/text.h"

#define SETTING_DETAIL "GRIDMUL_PROFILE"
#define SETTING_JSON "GRIDMUL_PROFILE_JSON"
#define SETTING_HTML "GRIDMUL_PROFILE_HTML"
#define SETTING_TRACE "GRIDMUL_PROFILE_TRACE"
// What stood at the first of those paths when the job began.
#define SETTING_EARLIER "GRIDMUL_PROFILE_EARLIER"
// The process that gridmul became, as opposed to its children.
#define SETTING_PROCESS "GRIDMUL_PROFILE_PID"

static inline const char *setting(const char *variable, const char *fallback)
{
    const char *value = getenv(variable);
    return value && value[0] ? value : fallback;
}

static inline const char *first_output_setting(void)
{
    return setting(SETTING_JSON, setting(SETTING_HTML, setting(SETTING_TRACE, "")));
}

static inline Label first_output_identity(void)
{
    return label("%llx", (unsigned long long)file_identity(first_output_setting()));
}

#endif
