// The all-gather and the reduce-scatter that each column of the tridiagonal reduction needs.
//
// The ranks of a process row each hold a share of a vector's entries for their rows. A rank needs
// the entries for all of its rows and columns, and computes a result for each. Both collectives
// hand one message, of at most that many entries, to every other rank of the process row and
// column. Within a node it goes through shared memory. They also sum a few numbers over all ranks.
#ifndef COMM_EIGEN_VECTORS_H
#define COMM_EIGEN_VECTORS_H

#include "comm/layout/matrix.h"
#include "comm/ranks/courier.h"
#include "comm/ranks/requests.h"

// Consecutive local columns, for which the rows with the same global indices all belong to the
// process row `owner`.
typedef struct {
    int64_t col, row, length; // `row` is a local index of `owner`
    int owner;
} ColumnRun;

typedef struct {
    ElementType type;
    Line process_row, process_column;
    int64_t rows, unit;
    ColumnRun *runs;
    int64_t run_count, *counts; // by process row, the entries in its runs
    int64_t slot_bytes;
    char *out, *in; // a slot for each member of a line
    Requests requests;
    Courier courier;
} Vectors;

// Makes room for a square matrix in a cyclic layout, and any block on its diagonal.
void vectors_arrange(Vectors *vectors, const World *world, const Matrix *matrix, int most_sums,
                     Arena *arena);
// Sets up for one such block, whose shares start at multiples of `unit` local rows.
void vectors_fit(Vectors *vectors, Courier courier, const Matrix *block, int64_t unit);
// Returns the local rows that make up this rank's share of a vector.
Range vectors_share(const Vectors *vectors);

// Completes `by_rows` from its share, and fills `by_cols`. Every rank gets the same sums.
void vectors_gather(Vectors *vectors, char *by_rows, char *by_cols, double *sums, int count);
// Makes the share in `by_rows` the sum of all ranks' `by_rows` and `by_cols`.
void vectors_reduce(Vectors *vectors, char *by_rows, const char *by_cols, double *sums, int count);

#endif
