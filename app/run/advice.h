#ifndef APP_RUN_ADVICE_H
#define APP_RUN_ADVICE_H

#include <jansson.h>

// Turns the verdict's cause into keys to change.
void advise(json_t *record);

#endif
