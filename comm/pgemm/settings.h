// The drop-in's environment variables.
#ifndef COMM_PGEMM_SETTINGS_H
#define COMM_PGEMM_SETTINGS_H

#include <stdint.h>

#include "instrument/base/status.h"

#define PGEMM_LIBRARY "libgridmul-pgemm.so"
#define PGEMM_REPORT_VARIABLE "GRIDMUL_PGEMM_REPORT"
// gridmul accelerate sets it to its process id, to have the report printed.
#define PGEMM_PRINT_VARIABLE "GRIDMUL_PGEMM_PRINT"

typedef struct {
    enum { PGEMM_OFF, PGEMM_AUTO, PGEMM_ALWAYS } mode;
    bool verify;
    int64_t memory; // for a rank; 0 leaves it to the library
} PgemmSettings;

bool pgemm_settings_read(PgemmSettings *settings, Status *status);

#endif
