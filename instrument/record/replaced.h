#ifndef INSTRUMENT_RECORD_REPLACED_H
#define INSTRUMENT_RECORD_REPLACED_H

#include <stdbool.h>

// Whether a symbol, such as pdsyevd_, is a routine of the drop-in or a driver that calls them.
bool drop_in_replaces(const char *symbol);

#endif
