// The drop-in's report: the first rank's calls, saved and printed when the process ends.
#ifndef INSTRUMENT_TALLY_TALLY_H
#define INSTRUMENT_TALLY_TALLY_H

#include <stdbool.h>
#include <stdint.h>

#define PGEMM_REPORT_VARIABLE "GRIDMUL_PGEMM_REPORT"
// gridmul accelerate sets it to its process id, to have the report printed.
#define PGEMM_PRINT_VARIABLE "GRIDMUL_PGEMM_PRINT"

// Calls that are counted together. Its strings must last, and it has no padding.
typedef struct {
    const char *routine;
    const char *reason; // why the call was forwarded; NULL for one that was handled
    int64_t transa, transb, side, uplo, m, n, k;
} Shape;

// A call in progress. Calls nest, since ScaLAPACK's routines call each other.
typedef struct Timing {
    const char *routine;
    bool is_driver;
    double begin, gridmul_seconds; // the second in calls beneath it
    struct Timing *outer;
} Timing;

// Whether anyone has asked for the report.
bool tally_is_wanted(void);
// MPI is starting. Only the first call counts.
void tally_start_clock(void);
void tally_begin(Timing *timing, const char *routine, bool is_driver);
// A driver has no shape.
void tally_end(Timing *timing, const Shape *shape, double flops);

#endif
