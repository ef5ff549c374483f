// Two studies as one record, for a page that draws them together.
#ifndef APP_STUDY_OVERLAY_H
#define APP_STUDY_OVERLAY_H

#include <jansson.h>

#include "instrument/base/status.h"

// NULL, with the status set, unless both are studies of the same kind. The caller frees it.
json_t *studies_overlay(json_t *const studies[2], const char *const paths[2], Status *status);

#endif
