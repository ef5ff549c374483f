// A job that does not finish cannot gather its profile. So each rank keeps its own part in a folder
// beside the record, and the parts are put together from there.
#ifndef INSTRUMENT_PROFILE_PARTS_H
#define INSTRUMENT_PROFILE_PARTS_H

#include <jansson.h>

#include "instrument/base/status.h"

#define PARTS_ENDING ".unfinished"
#define PART_FORMAT "gridmul-profile-part"

// As FOLDER/JOB.RANK. The caller frees it.
char *part_path(const char *folder, const char *job, int rank);
// The record of the job whose part is the newest. NULL, with no failure, when there is none or when
// the record at `record_path` is newer.
json_t *parts_load(const char *record_path, Status *status);
json_t *parts_assemble(const char *folder, const char *job, int any_rank, Status *status);
void parts_remove(const char *folder);

#endif
