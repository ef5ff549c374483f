#include "comm/layout/layout.h"

#include "kernels/matrix/integers.h"

Part part_transposed(Part part)
{
    return (Part){part.cols, part.rows};
}

void layout_set_grid(Layout *layout, int rows, int cols, int layers)
{
    layout->rows = layout->col_stride = rows;
    layout->cols = cols;
    layout->layers = layers;
    layout->row_stride = 1;
    layout->layer_stride = rows * cols;
}

Layout layout_aligned(Layout layout)
{
    layout.m_cycle.shift = layout.n_cycle.shift = 0;
    layout.k_cycles[OPERAND_A].shift = layout.k_cycles[OPERAND_B].shift = 0;
    return layout;
}

int layout_ranks(const Layout *layout)
{
    return layout->rows * layout->cols * layout->layers;
}

Position layout_position(const Layout *layout, int rank)
{
    return (Position){rank / layout->row_stride % layout->rows,
                      rank / layout->col_stride % layout->cols,
                      rank / layout->layer_stride % layout->layers};
}

Line layout_line(const Layout *layout, Operand operand, int rank)
{
    int sizes[OPERANDS] = {layout->cols, layout->rows, layout->layers};
    int strides[OPERANDS] = {layout->col_stride, layout->row_stride, layout->layer_stride};
    int me = rank / strides[operand] % sizes[operand];
    return (Line){rank - me * strides[operand], strides[operand], sizes[operand], me};
}

static Axis axis_of(int64_t extent, Cycle cycle, int owners, int me)
{
    return (Axis){0, extent, cycle.block, owners, me, cycle.shift, 0};
}

Axis layout_m_axis(const Layout *layout, Position at)
{
    return axis_of(layout->m, layout->m_cycle, layout->rows, at.row);
}

Axis layout_n_axis(const Layout *layout, Position at)
{
    return axis_of(layout->n, layout->n_cycle, layout->cols, at.col);
}

// The global k of a layer, dealt in blocks that its ranks take in turn.
static Axis k_of_layer(const Layout *layout, Operand operand, int layer)
{
    if (layout->cyclic_layers)
        return axis_of(layout->k, layout->k_cycles[operand], layout->layers, layer);
    Axis range = axis_of(0, layout->k_cycles[operand], 1, 0);
    range.offset = split_start(layout->k, layout->layers, layer);
    range.extent = split_start(layout->k, layout->layers, layer + 1) - range.offset;
    return range;
}

Axis layout_k_axis(const Layout *layout, Operand operand, Position at)
{
    Axis k = k_of_layer(layout, operand, at.layer);
    return operand == OPERAND_A ? axis_within(k, layout->cols, at.col)
                                : axis_within(k, layout->rows, at.row);
}

Part layout_portion(const Layout *layout, Position at)
{
    Axis m = layout_m_axis(layout, at), n = layout_n_axis(layout, at);
    return layout->deals_rows
               ? (Part){axis_within(m, layout->layers, at.layer), axis_within(n, 1, 0)}
               : (Part){axis_within(m, 1, 0), axis_within(n, layout->layers, at.layer)};
}

Part layout_part(const Layout *layout, Operand operand, int rank)
{
    Position at = layout_position(layout, rank);
    Axis m = layout_m_axis(layout, at), n = layout_n_axis(layout, at);
    if (operand == OPERAND_A)
        return (Part){m, axis_refined(k_of_layer(layout, operand, at.layer), layout->cols, at.col)};
    if (operand == OPERAND_B)
        return (Part){axis_refined(k_of_layer(layout, operand, at.layer), layout->rows, at.row), n};
    return layout->deals_rows ? (Part){axis_refined(m, layout->layers, at.layer), n}
                              : (Part){m, axis_refined(n, layout->layers, at.layer)};
}

Part layout_whole(const Layout *layout, Operand operand)
{
    return (Part){axis_whole(operand == OPERAND_B ? layout->k : layout->m),
                  axis_whole(operand == OPERAND_A ? layout->k : layout->n)};
}
