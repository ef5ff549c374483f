#ifndef INSTRUMENT_BASE_VERSION_H
#define INSTRUMENT_BASE_VERSION_H

#define GRIDMUL_VERSION "1.1.0"

// Of records and study directories. Raising it needs a migration in record_load.
enum { FORMAT_VERSION = 1 };

#endif
