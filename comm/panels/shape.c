#include "comm/panels/shape.h"

#include "kernels/matrix/integers.h"

int64_t panel_steps(const PanelShape *shape)
{
    return ceil_div(shape->k.extent, shape->panel);
}

Range panel_range(const PanelShape *shape, int64_t step)
{
    return (Range){step * shape->panel, min64(shape->k.extent, (step + 1) * shape->panel)};
}

int panel_pieces(const PanelShape *shape, int64_t step)
{
    Range range = panel_range(shape, step);
    int64_t first = (range.first + shape->k.shift) / shape->k.block;
    int64_t last = (range.end - 1 + shape->k.shift) / shape->k.block;
    return (int)min64(last - first + 1, shape->k.owners);
}

int panel_first_owner(const PanelShape *shape, int64_t step)
{
    return axis_owner(shape->k, panel_range(shape, step).first);
}

int64_t piece_depth(const PanelShape *shape, int64_t step, int owner)
{
    Range range = panel_range(shape, step);
    Axis theirs = axis_for(shape->k, owner);
    return axis_count_below(theirs, range.end) - axis_count_below(theirs, range.first);
}

int64_t panel_share_unit(const PanelShape *shape)
{
    return shape->sliver > 0 ? shape->sliver : PIECE_UNIT / ELEMENTS[shape->type].size;
}

int64_t panel_largest_share(const PanelShape *shape)
{
    return range_share(shape->extent, panel_share_unit(shape), shape->makers, 0).end;
}

int64_t piece_bytes(const PanelShape *shape, int64_t extent, int64_t depth)
{
    int64_t size = ELEMENTS[shape->type].size;
    if (shape->sliver > 0)
        return ceil_div(extent, shape->sliver) *
               slivers_make(NULL, shape->sliver, depth, size).sliver_step;
    return round_up((shape->makers ? extent : view_padded_rows(shape->type, extent)) * depth * size,
                    PIECE_UNIT);
}

Panel piece_panel(const PanelShape *shape, char *data, int64_t extent, int64_t depth)
{
    Panel panel =
        panel_of(shape->makers ? view_transpose(view_dense(data, shape->type, depth, extent))
                               : view_padded(data, shape->type, extent, depth));
    if (shape->sliver > 0)
        panel.slivers = slivers_make(data, shape->sliver, depth, ELEMENTS[shape->type].size);
    return panel;
}

bool panel_travels(const PanelShape *shape)
{
    return shape->slots > 0 && (shape->makers || shape->k.owners > 1);
}

int panel_most_pieces(const PanelShape *shape)
{
    return shape->makers ? shape->makers
                         : (int)min64(shape->k.owners, ceil_div(shape->panel, shape->k.block) + 1);
}

int64_t panel_slot_bytes(const PanelShape *shape)
{
    // Each sliver of each piece may be rounded up to a unit.
    int64_t slivers =
        shape->sliver > 0 && !shape->makers ? ceil_div(shape->extent, shape->sliver) : 1;
    return piece_bytes(shape, shape->extent, min64(shape->panel, shape->k.extent)) +
           panel_most_pieces(shape) * slivers * PIECE_UNIT + shape->header_bytes;
}

int64_t panel_ring_bytes(const PanelShape *shape)
{
    if (!panel_travels(shape))
        return 0;
    return min64(shape->slots, panel_steps(shape)) * panel_slot_bytes(shape);
}

bool panel_needs_interleaving(const PanelShape *shape)
{
    int64_t block = shape->k.block, skipped = shape->k.shift % block;
    bool one_block_each = shape->panel % block == 0 && skipped == 0
                              ? shape->panel / block <= shape->k.owners
                              : shape->panel >= shape->k.extent &&
                                    ceil_div(skipped + shape->k.extent, block) <= shape->k.owners;
    bool gapless =
        shape->sliver == 0 &&
        view_padded_rows(shape->type, shape->extent) * ELEMENTS[shape->type].size % PIECE_UNIT == 0;
    return shape->k.owners > 1 && shape->merge && !(one_block_each && gapless);
}

int64_t panel_private_bytes(const PanelShape *shape)
{
    return panel_needs_interleaving(shape) ? shape->held * panel_slot_bytes(shape) : 0;
}
