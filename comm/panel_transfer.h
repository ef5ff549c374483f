// A leader's part in a panel stream: moving a slot's pieces between nodes. Neither call blocks.
#ifndef COMM_PANEL_TRANSFER_H
#define COMM_PANEL_TRANSFER_H

#include "comm/panel_stream.h"

// Starts what can be started. True once every piece is under way.
bool panel_transfer_post(PanelStream *stream, Slot *slot);
// Announces the pieces that have arrived.
void panel_transfer_test(PanelStream *stream, Slot *slot);

#endif
