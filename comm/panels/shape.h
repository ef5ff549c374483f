// The sizes of an operand's panels. No MPI: the cost model and the broadcast share this arithmetic.
//
// A panel is `extent` x a step's range of k. Each owner of some of that range contributes one
// piece, which holds its columns in local order. A panel that is published as it is made is instead
// cut across its rows, and some members of the line, its makers, each contribute a share of them.
#ifndef COMM_PANELS_SHAPE_H
#define COMM_PANELS_SHAPE_H

#include "kernels/matrix/axis.h"
#include "kernels/matrix/panel.h"

typedef enum { OPERAND_A, OPERAND_B, OPERAND_C, OPERANDS } Operand;

// Pieces start on multiples of this, as micro-kernels need.
enum { PIECE_UNIT = CACHE_LINE };

typedef struct {
    ElementType type;
    int64_t extent; // this rank's rows of op(A), or its columns of op(B)
    Axis k;
    int64_t panel;
    int64_t sliver;       // rows in a packed sliver; 0 for plain column-major pieces
    int slots;            // panels in flight
    bool merge;           // blocks are too short to multiply one by one, so a panel is used whole
    int held;             // panels that the product reads at once
    int makers;           // of a published panel, or else 0
    int64_t header_bytes; // that the first maker puts before its share, for all of the line
} PanelShape;

int64_t panel_steps(const PanelShape *shape);
Range panel_range(const PanelShape *shape, int64_t step);
// How many owners contribute to a step, and which comes first. The rest follow cyclically.
int panel_pieces(const PanelShape *shape, int64_t step);
int panel_first_owner(const PanelShape *shape, int64_t step);
int64_t piece_depth(const PanelShape *shape, int64_t step, int owner);
// The shares of a published panel start at multiples of this many rows, so that together they are
// one panel.
int64_t panel_share_unit(const PanelShape *shape);
int64_t panel_largest_share(const PanelShape *shape);
int64_t piece_bytes(const PanelShape *shape, int64_t extent, int64_t depth);
Panel piece_panel(const PanelShape *shape, char *data, int64_t extent, int64_t depth);

// A merged panel needs a copy, unless its pieces already lie in the order of k.
bool panel_needs_interleaving(const PanelShape *shape);

// True if the panels pass through a ring. Otherwise the product reads the operand where it lies.
bool panel_travels(const PanelShape *shape);
// Upper bounds, over all steps, on the pieces of a panel and on their total bytes.
int panel_most_pieces(const PanelShape *shape);
int64_t panel_slot_bytes(const PanelShape *shape);
// The ring, which ranks on a node can share, and what each rank needs besides.
int64_t panel_ring_bytes(const PanelShape *shape);
int64_t panel_private_bytes(const PanelShape *shape);

#endif
