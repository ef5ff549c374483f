#include "comm/panel_transfer.h"

#include "comm/panel_ring.h"
#include "kernels/integers.h"

// MPI libraries overflow on collectives of 2 GiB, whatever the datatype.
enum { LARGEST_MESSAGE = 1 << 30 };

// A merged panel is no use until it is whole, so plain MPI gathers it in one call.
static bool gathers_at_once(const PanelStream *stream)
{
    return stream->shape.merge && stream->group.teams == stream->group.size &&
           panel_slot_bytes(&stream->shape) <= LARGEST_MESSAGE;
}

static void post_gather(PanelStream *stream, Slot *slot)
{
    for (int owner = 0; owner < stream->group.size; owner++) {
        int piece = piece_of(stream, slot, owner);
        bool present = piece < slot->pieces;
        slot->counts[owner] = present ? (int)slot->piece[piece].bytes : 0;
        slot->offsets[owner] = present ? (int)slot->piece[piece].offset : 0;
        if (present)
            slot->piece[piece].posted = clock_now();
    }
    MPI_Iallgatherv(MPI_IN_PLACE, 0, MPI_BYTE, slot_data(stream, slot), slot->counts, slot->offsets,
                    MPI_BYTE, stream->group.leaders, &slot->gather);
    slot->posted = slot->pieces;
    slot->outstanding = 1;
}

// Collectives must be posted in the same order everywhere, so this stops at the first that cannot.
bool panel_transfer_post(PanelStream *stream, Slot *slot)
{
    const PanelGroup *group = &stream->group;
    if (slot->posted == slot->pieces)
        return true;
    if (!slot_is_free(stream, slot))
        return false;
    if (gathers_at_once(stream) && slot->packed)
        post_gather(stream, slot);
    while (!gathers_at_once(stream) && slot->posted < slot->pieces) {
        int owner = owner_of(stream, slot, slot->posted);
        Piece *piece = &slot->piece[slot->posted];
        if (piece->request != MPI_REQUEST_NULL ||
            (in_my_team(group, owner) && !piece_is_here(stream, slot, slot->posted)))
            return false;
        int64_t bytes = min64(LARGEST_MESSAGE, piece->bytes - piece->posted_bytes);
        piece->posted = piece->posted_bytes == 0 ? clock_now() : piece->posted;
        MPI_Ibcast(slot_data(stream, slot) + piece->offset + piece->posted_bytes, (int)bytes,
                   MPI_BYTE, group->members[owner].team, group->leaders, &piece->request);
        piece->posted_bytes += bytes;
        slot->posted += piece->posted_bytes == piece->bytes;
        slot->outstanding++;
    }
    return slot->posted == slot->pieces;
}

static bool just_finished(MPI_Request *request)
{
    int done = 0;
    if (*request != MPI_REQUEST_NULL)
        MPI_Test(request, &done, MPI_STATUS_IGNORE);
    return done;
}

void panel_transfer_test(PanelStream *stream, Slot *slot)
{
    bool gathered = just_finished(&slot->gather);
    slot->outstanding -= gathered;
    for (int piece = 0; piece <= slot->posted && piece < slot->pieces; piece++) {
        bool broadcast = just_finished(&slot->piece[piece].request);
        slot->outstanding -= broadcast;
        if ((broadcast || gathered) && piece < slot->posted && !piece_is_here(stream, slot, piece))
            announce_piece(stream, slot, piece, slot->piece[piece].posted);
    }
}
