#ifndef APP_RUN_ADVICE_H
#define APP_RUN_ADVICE_H

#include <jansson.h>

#include "app/config/config.h"

// Turns the verdict's cause into keys to change.
// `asked` is the config before its automatic values were filled in.
void advise(json_t *record, const Config *asked);

#endif
