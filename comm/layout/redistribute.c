// An all-to-all by pairwise exchange: each rank sends to the rank d after it and receives from the
// one d before, for every d. Lanes take the distances in turn, so that several messages are in
// flight each way. A rank receives each entry of its new part at most once, and no indices travel.
#include "comm/layout/redistribute.h"

#include <math.h>

#include "comm/layout/lanes.h"
#include "comm/layout/letters.h"
#include "comm/ranks/failure.h"
#include "instrument/region.h"

typedef struct {
    Move move;
    Lanes lanes;
    Letters letters;
} Redistribution;

static void arrange(Redistribution *job, int ranks, int members, const int64_t rows[WAYS],
                    const int64_t bytes[WAYS], Arena *arena)
{
    for (int way = 0; way < WAYS; way++)
        peers_arrange(&job->move.peers[way], ranks, arena);
    letters_arrange(&job->letters, rows, arena);
    lanes_arrange(&job->lanes, members, rows, bytes, arena);
}

int64_t redistribute_bytes(int ranks, double bytes)
{
    int64_t most = (int64_t)fmin(bytes, 0x1p60), rows = most / (int64_t)sizeof(float);
    Redistribution job;
    Arena sizes = {0};
    arrange(&job, ranks, ranks, (int64_t[]){rows, rows}, (int64_t[]){most, most}, &sizes);
    return sizes.used;
}

// Copying goes faster without a triangle, so one that holds the whole matrix is dropped.
static Triangle triangle_moved(const Move *move)
{
    Triangle triangle =
        move->from.triangle.side != WHOLE ? matrix_stored(&move->from) : move->to.triangle;
    int64_t corner = triangle.side == LOWER ? matrix_cols(&move->to) : matrix_rows(&move->to);
    return triangle.gap <= 1 - corner ? (Triangle){WHOLE, 0} : triangle;
}

static void finish(Redistribution *job, bool sums)
{
    bool lanes_are_busy = true;
    for (int64_t turn = 0; lanes_are_busy || !letters_are_done(&job->letters); turn++) {
        bool wrote = letters_write(&job->letters), read = letters_read(&job->letters);
        bool arrived = requests_poll(&job->lanes.requests);
        if (arrived || read || turn == 0)
            lanes_are_busy = lanes_advance(&job->lanes, sums,
                                           sums && job->letters.ways[RECEIVES].overlap.left > 0);
        if (wrote || read || arrived || turn == 0) {
            turn = 0;
            continue;
        }
        polling_begin();
        wait_pause(turn);
        polling_end(0);
    }
}

void redistribute(const Mover *mover, const Matrix *to, Scalar keep, Scalar weight,
                  const Matrix *from)
{
    Redistribution job;
    Move *move = &job.move;
    *move = (Move){&mover->courier, from->transposed ? matrix_transposed(to) : *to,
                   from->transposed ? matrix_transposed(from) : *from,
                   .update = {keep, weight, to->view.conjugate != from->view.conjugate}};
    move->selection = (Selection){triangle_moved(move), move->to.transposed};
    int64_t bytes[] = {view_bytes(to->view), view_bytes(from->view)};
    arrange(&job, mover->courier.world->size, mover->line.size,
            (int64_t[]){bytes[RECEIVES] ? move->to.view.rows : 0,
                        bytes[SENDS] ? move->from.view.rows : 0},
            bytes, &(Arena){mover->memory, 0});
    for (int way = 0; way < WAYS; way++)
        peers_find(&move->peers[way], mover->line, way == SENDS,
                   way == SENDS ? move->from.part : move->to.part,
                   way == SENDS ? &move->to : &move->from);
    // What other ranks wait for comes before this rank's own entries.
    lanes_begin(&job.lanes, move, mover->eager);
    lanes_advance(&job.lanes, false, true);
    letters_begin(&job.letters, move);
    while (letters_write(&job.letters))
        continue;
    overlap_copy(move->to.part, move->to.view, &move->update, move->from.part, move->from.view,
                 move->selection, mover->courier.threads);
    finish(&job, mover->sums);
}

void redistribute_block(const Mover *mover, const Matrix *to, const Matrix *whole, Range rows,
                        Range cols)
{
    Matrix stored = matrix_block(whole, mover->courier.world->rank, rows, cols);
    Mask diagonal = {stored.triangle, to->part},
         rest = {triangle_complement(matrix_stored(&stored)), to->part};
    redistribute(mover, to, 0, 1, &stored);
    if (matrix_is_mirrored(whole)) {
        Matrix mirror = matrix_mirror(whole);
        mirror = matrix_block(&mirror, mover->courier.world->rank, rows, cols);
        redistribute(mover, to, 0, 1, &mirror);
    } else if (whole->triangle.side != WHOLE) {
        mask_scale(&rest, to->view, 0, mover->courier.threads);
    }
    if (whole->form == FORM_HERMITIAN)
        mask_set_diagonal(&diagonal, to->view, true, 0);
    else if (whole->form == FORM_UNIT || whole->form == FORM_IDENTITY)
        mask_set_diagonal(&diagonal, to->view, false, 1);
}
