#include "comm/panels/slot.h"

#include <assert.h>
#include <string.h>

#include "kernels/matrix/integers.h"
#include "kernels/matrix/team.h"
#include "kernels/product/pack.h"

// Pieces that MPI sends must each lie in one stretch. Where one group is the whole line none is
// sent, so owners put their blocks straight into the order of k, and no rank has to copy the panel
// again.
bool interleaves_in_ring(const Ring *ring)
{
    return ring->groups->count == 1 && panel_needs_interleaving(&ring->shape);
}

static void pack_into(Panel target, View source, int threads)
{
    if (target.slivers.data)
        pack_parallel(target.slivers, source, threads);
    else
        view_copy_parallel(target.view, source, threads);
}

typedef struct {
    const Ring *ring;
    const Slot *slot;
    Panel whole;
    View source; // this rank's part of the operand, when it packs its own blocks
} Interleaving;

// The rows of a panel that a thread copies.
static Range rows_of_thread(const PanelShape *shape, int thread, int threads)
{
    return range_share(shape->extent, panel_share_unit(shape), threads, thread);
}

static void pack_own_blocks(void *context, int thread, int threads)
{
    const Interleaving *job = context;
    const PanelShape *shape = &job->ring->shape;
    Range step = panel_range(shape, job->slot->step), own = axis_local_range(shape->k, step);
    Range rows = rows_of_thread(shape, thread, threads);
    Panel whole = panel_rows(job->whole, rows.first, range_length(rows));
    for (int64_t col = own.first, count; col < own.end && range_length(rows) > 0; col += count) {
        count = axis_run(shape->k, col, own.end);
        Panel target = panel_columns(whole, axis_global(shape->k, col) - step.first, count);
        View source = view_block(job->source, rows.first, col, range_length(rows), count);
        if (target.slivers.data)
            pack(target.slivers, source, NULL);
        else
            view_copy(target.view, source);
    }
}

Panel slot_panel(const Ring *ring, const Slot *slot, char *data)
{
    return piece_panel(&ring->shape, data, ring->shape.extent,
                       range_length(panel_range(&ring->shape, slot->step)));
}

void slot_fill(const Ring *ring, const Slot *slot, int index, View source, const char *header,
               int threads)
{
    const PanelShape *shape = &ring->shape;
    const Piece *piece = &slot->piece[index];
    int64_t first = axis_count_below(shape->k, panel_range(shape, slot->step).first);
    View columns = view_block(source, 0, shape->makers ? 0 : first, piece->extent, piece->depth);
    int64_t header_bytes = (index == 0) * shape->header_bytes;
    Panel target = piece_panel(shape, slot_data(ring, slot) + piece->offset + header_bytes,
                               piece->extent, piece->depth);
    if (header_bytes > 0)
        memcpy(slot_data(ring, slot), header, (size_t)header_bytes);
    if (interleaves_in_ring(ring))
        team_run(
            "pack", team_size_for(view_bytes(columns), threads), pack_own_blocks,
            &(Interleaving){ring, slot, slot_panel(ring, slot, slot_data(ring, slot)), source});
    else
        pack_into(target, columns, threads);
}

Panel slot_block(const Ring *ring, const Slot *slot, int64_t first, int64_t count)
{
    const PanelShape *shape = &ring->shape;
    Axis theirs = axis_for(shape->k, axis_owner(shape->k, first));
    const Piece *piece = &slot->piece[piece_of(ring, slot, theirs.me)];
    assert(piece_is_here(ring, slot, (int)(piece - slot->piece)));
    int64_t column = axis_count_below(theirs, first) -
                     axis_count_below(theirs, panel_range(shape, slot->step).first);
    return panel_columns(
        piece_panel(shape, slot_data(ring, slot) + piece->offset, piece->extent, piece->depth),
        column, count);
}

static void copy_all_blocks(void *context, int thread, int threads)
{
    const Interleaving *job = context;
    const Ring *ring = job->ring;
    const PanelShape *shape = &ring->shape;
    Range step = panel_range(shape, job->slot->step), rows = rows_of_thread(shape, thread, threads);
    for (int64_t k = step.first, count; k < step.end && range_length(rows) > 0; k += count) {
        count = min64(step.end - k, shape->k.block - (k + shape->k.shift) % shape->k.block);
        panel_copy(
            panel_rows(panel_columns(job->whole, k - step.first, count), rows.first,
                       range_length(rows)),
            panel_rows(slot_block(ring, job->slot, k, count), rows.first, range_length(rows)));
    }
}

void slot_interleave(const Ring *ring, const Slot *slot, Panel whole, int threads)
{
    team_run("pack", team_size_for(view_bytes(whole.view), threads), copy_all_blocks,
             &(Interleaving){.ring = ring, .slot = slot, .whole = whole});
}
