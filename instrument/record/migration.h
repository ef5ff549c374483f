// What earlier releases stored in records and best.ini files, and this one has no use for.
#ifndef INSTRUMENT_RECORD_MIGRATION_H
#define INSTRUMENT_RECORD_MIGRATION_H

#include <jansson.h>
#include <stdbool.h>

// `name` is as section.key.
bool key_is_retired(const char *name);
// Removes the retired keys and fields.
void migrate_record(json_t *record);

#endif
