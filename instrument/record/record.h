// The record: every figure of a command, computed once. Text and HTML only render it.
#ifndef INSTRUMENT_RECORD_RECORD_H
#define INSTRUMENT_RECORD_RECORD_H

#include <jansson.h>

#include "instrument/base/status.h"

// Marks the refusal of a record from a later release.
#define NEWER_RECORD "is newer than this gridmul's"
// The record of a study, within its directory.
#define STUDY_RECORD "study.json"

json_t *record_create(const char *format);
// `path` may be a study's directory. NULL, with the status set, for a damaged record or one from a
// later release.
json_t *record_load(const char *path, Status *status);
void record_mark_interrupted(json_t *record, int signal_number);

#endif
