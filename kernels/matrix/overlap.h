// The entries that one rank's part of a matrix has in common with another's, in an order that both
// can follow: band of rows after band of rows, and in each column after column.
#ifndef KERNELS_MATRIX_OVERLAP_H
#define KERNELS_MATRIX_OVERLAP_H

#include "kernels/matrix/triangle.h"
#include "kernels/matrix/update.h"

// Bounds the list of runs.
enum { OVERLAP_RUNS = 1024 };

// Rows that are consecutive in both parts, by their global index and their local ones.
typedef struct {
    int64_t global, mine, theirs, length;
} RowRun;

// Both ranks must choose alike. The source is column-major.
typedef struct {
    Triangle triangle; // only its entries count
    bool transposes;   // the destination is stored row by row
} Selection;

typedef struct {
    Part mine, theirs;
    Selection selection;
    int64_t left; // entries
    RowRun *runs; // of the current band
    int run_count, run;
    int64_t band_end, band_rows, done_in_run;
    Range cols;             // global, and common to both; the first is the current one
    int64_t col, their_col; // its local indices
} Overlap;

// The room that `runs` needs, for a part of that many rows.
int64_t overlap_runs_bytes(int64_t rows);
Overlap overlap_begin(Part mine, Part theirs, Selection selection, RowRun *runs);
// Both go through the next `count` entries of `mine`.
void overlap_collect(Overlap *overlap, View mine, char *dense, int64_t count, int threads);
void overlap_place(Overlap *overlap, View mine, const Update *update, const char *dense,
                   int64_t count, int threads);
// Places all entries, when the source is at hand.
void overlap_copy(Part to_part, View to, const Update *update, Part from_part, View from,
                  Selection selection, int threads);

#endif
