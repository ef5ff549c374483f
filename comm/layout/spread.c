#include "comm/layout/spread.h"

#include "kernels/integers.h"

enum { ROOT = 0, TAG = 1, CHUNK_BYTES = STAGING_BYTES / 2 };

// The elements of `part`, numbered down its columns, and where they lie in `view`.
typedef struct {
    Part part;
    View view;
    bool view_is_whole;
    MPI_Comm comm;
} Sequence;

static void copy_sequence(const Sequence *sequence, int64_t first, int64_t count, char *dense,
                          bool to_dense)
{
    int64_t height = axis_count(sequence->part.rows), size = ELEMENTS[sequence->view.type].size;
    Axis rows = sequence->view_is_whole ? sequence->part.rows : axis_whole(height);
    for (int64_t col = first / height, row = first % height; count > 0; col++, row = 0) {
        int64_t run = min64(count, height - row);
        char *column =
            view_at(sequence->view, 0,
                    sequence->view_is_whole ? axis_global(sequence->part.cols, col) : col);
        if (to_dense)
            rows_collect(dense, column, 0, rows, row, run, size);
        else
            rows_place(column, 0, dense, rows, row, run, size);
        dense += run * size;
        count -= run;
    }
}

static int64_t sequence_length(const Sequence *sequence)
{
    return axis_count(sequence->part.rows) * axis_count(sequence->part.cols);
}

// One half of the staging area is in flight while the other is copied.
static void send_sequence(const Sequence *sequence, int peer, char *staging)
{
    int64_t size = ELEMENTS[sequence->view.type].size, chunk = CHUNK_BYTES / size;
    int64_t length = sequence_length(sequence);
    MPI_Request requests[2] = {MPI_REQUEST_NULL, MPI_REQUEST_NULL};
    for (int64_t first = 0, half = 0; first < length; first += chunk, half ^= 1) {
        int64_t count = min64(chunk, length - first);
        char *dense = staging + half * CHUNK_BYTES;
        wait_for(&requests[half]);
        copy_sequence(sequence, first, count, dense, true);
        MPI_Isend(dense, (int)(count * size), MPI_BYTE, peer, TAG, sequence->comm, &requests[half]);
    }
    wait_for(&requests[0]);
    wait_for(&requests[1]);
}

static void receive_sequence(const Sequence *sequence, int peer, char *staging)
{
    int64_t size = ELEMENTS[sequence->view.type].size, chunk = CHUNK_BYTES / size;
    int64_t length = sequence_length(sequence);
    MPI_Request requests[2] = {MPI_REQUEST_NULL, MPI_REQUEST_NULL};
    for (int64_t first = -chunk, half = 1; first < length; first += chunk, half ^= 1) {
        int64_t next = min64(chunk, length - first - chunk);
        if (next > 0)
            MPI_Irecv(staging + (half ^ 1) * CHUNK_BYTES, (int)(next * size), MPI_BYTE, peer, TAG,
                      sequence->comm, &requests[half ^ 1]);
        if (first < 0)
            continue;
        wait_for(&requests[half]);
        copy_sequence(sequence, first, min64(chunk, length - first), staging + half * CHUNK_BYTES,
                      false);
    }
}

static void copy_own_part(const Matrix *whole, const Matrix *mine, bool spreading)
{
    View view = mine->view;
    int64_t size = ELEMENTS[view.type].size;
    for (int64_t col = 0; col < view.cols && view.rows > 0; col++) {
        char *column = view_at(whole->view, 0, axis_global(mine->part.cols, col));
        if (spreading)
            rows_collect(view_at(view, 0, col), column, 0, mine->part.rows, 0, view.rows, size);
        else
            rows_place(column, 0, view_at(view, 0, col), mine->part.rows, 0, view.rows, size);
    }
}

static void move(const Spreading *job, const Matrix *whole, const Matrix *mine, bool spreading)
{
    const World *world = job->world;
    if (world->rank != ROOT) {
        Sequence local = {mine->part, mine->view, false, world->comm};
        (spreading ? receive_sequence : send_sequence)(&local, ROOT, job->staging);
        return;
    }
    for (int rank = 1; rank < world->size; rank++) {
        Part part = layout_part(job->layout, job->operand, rank);
        Sequence theirs = {job->transposed ? part_transposed(part) : part, whole->view, true,
                           world->comm};
        (spreading ? send_sequence : receive_sequence)(&theirs, rank, job->staging);
    }
    copy_own_part(whole, mine, spreading);
}

void matrix_spread(const Spreading *spreading, const Matrix *whole, const Matrix *mine)
{
    move(spreading, whole, mine, true);
}

void matrix_gather(const Spreading *spreading, const Matrix *whole, const Matrix *mine)
{
    move(spreading, whole, mine, false);
}
