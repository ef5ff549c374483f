// The entries that one rank's part of a matrix has in common with another's, in an order that both
// can follow: band of rows after band of rows, and in each column after column.
#ifndef KERNELS_MATRIX_OVERLAP_H
#define KERNELS_MATRIX_OVERLAP_H

#include "kernels/matrix/axis.h"
#include "kernels/matrix/view.h"

// Bounds the list of runs.
enum { OVERLAP_BAND = 4096 };

// Rows that are consecutive in both parts, by their local indices.
typedef struct {
    int64_t mine, theirs, length;
} RowRun;

typedef struct {
    Part mine, theirs;
    int64_t left; // entries
    RowRun *runs; // of the current band
    int run_count, run;
    int64_t band_end, done_in_run;
    Range cols;  // global, and common to both; the first is the current one
    int64_t col; // its local index
} Overlap;

int64_t overlap_runs_bytes(Part mine);
Overlap overlap_begin(Part mine, Part theirs, RowRun *runs);
// Both go through the next `count` entries of `mine`, which is column-major.
void overlap_collect(Overlap *overlap, View mine, char *dense, int64_t count);
// mine = keep * mine + dense
void overlap_place(Overlap *overlap, View mine, double keep, const char *dense, int64_t count);
// The same for all entries, when the other part is at hand.
void overlap_copy(Overlap *overlap, View mine, double keep, View theirs);

#endif
