// The copies into and out of a slot of a ring. Nothing here waits or sets a flag: the broadcast
// decides when a slot may be written or read.
#ifndef COMM_PANELS_SLOT_H
#define COMM_PANELS_SLOT_H

#include "comm/panels/ring.h"

// True if owners put their blocks into the slot in the order of k, and not piece after piece.
bool interleaves_in_ring(const Ring *ring);
// Packs piece `index` from this rank's part of the operand. `header` goes before the first piece.
void slot_fill(const Ring *ring, const Slot *slot, int index, View source, const char *header,
               int threads);
// The columns of k from `first` on, which must all belong to one block.
Panel slot_block(const Ring *ring, const Slot *slot, int64_t first, int64_t count);
// The step's whole panel, stored at `data`.
Panel slot_panel(const Ring *ring, const Slot *slot, char *data);
// Copies the blocks of all the slot's pieces to `whole`, in the order of k.
void slot_interleave(const Ring *ring, const Slot *slot, Panel whole, int threads);

#endif
