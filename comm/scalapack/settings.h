// The drop-in's environment variables.
#ifndef COMM_SCALAPACK_SETTINGS_H
#define COMM_SCALAPACK_SETTINGS_H

#include <stdint.h>

#include "instrument/base/status.h"

#define PGEMM_LIBRARY "libgridmul-pgemm.so"

enum { PGEMM_OFF, PGEMM_AUTO, PGEMM_ALWAYS };

// Every rank must have the same.
typedef struct {
    int64_t mode, verify;
    int64_t memory;   // for a rank; 0 leaves it to the library
    uint64_t skipped; // a bit for each row of the table
} PgemmSettings;

bool pgemm_settings_read(PgemmSettings *settings, Status *status);

#endif
