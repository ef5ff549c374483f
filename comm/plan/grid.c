#include "comm/plan/grid.h"

#include "kernels/matrix/integers.h"

void grid_set_sizes(Grid *grid, int rows, int cols, int layers)
{
    grid->rows = (GridDim){rows, 1};
    grid->cols = (GridDim){cols, rows};
    grid->layers = (GridDim){layers, rows * cols};
}

Grid grid_aligned(Grid grid)
{
    grid.m_cycle.shift = grid.n_cycle.shift = 0;
    grid.k_cycles[OPERAND_A].shift = grid.k_cycles[OPERAND_B].shift = 0;
    return grid;
}

Position grid_position(const Grid *grid, int rank)
{
    return (Position){coordinate_in(grid->rows, rank), coordinate_in(grid->cols, rank),
                      coordinate_in(grid->layers, rank)};
}

Line grid_line_along(GridDim dim, int rank)
{
    int me = coordinate_in(dim, rank);
    return (Line){rank - me * dim.stride, dim.stride, dim.size, me, NULL};
}

Line grid_line(const Grid *grid, Operand operand, int rank)
{
    return grid_line_along((GridDim[]){grid->cols, grid->rows, grid->layers}[operand], rank);
}

static Axis axis_of(int64_t extent, Cycle cycle, int owners, int me)
{
    return (Axis){0, extent, cycle.block, owners, me, cycle.shift, 0};
}

Axis grid_m_axis(const Grid *grid, Position at)
{
    return axis_of(grid->m, grid->m_cycle, grid->rows.size, at.row);
}

Axis grid_n_axis(const Grid *grid, Position at)
{
    return axis_of(grid->n, grid->n_cycle, grid->cols.size, at.col);
}

Axis grid_k_axis(const Grid *grid, Operand operand, Position at)
{
    int layers = grid->layers.size;
    int64_t range =
        split_start(grid->k, layers, at.layer + 1) - split_start(grid->k, layers, at.layer);
    Axis of_layer = grid->cyclic_layers
                        ? axis_of(grid->k, grid->k_cycles[operand], layers, at.layer)
                        : axis_of(range, grid->k_cycles[operand], 1, 0);
    return operand == OPERAND_A ? axis_within(of_layer, grid->cols.size, at.col)
                                : axis_within(of_layer, grid->rows.size, at.row);
}

Part grid_portion(const Grid *grid, Position at)
{
    Axis m = grid_m_axis(grid, at), n = grid_n_axis(grid, at);
    return grid->scatters_rows
               ? (Part){axis_within(m, grid->layers.size, at.layer), axis_within(n, 1, 0)}
               : (Part){axis_within(m, 1, 0), axis_within(n, grid->layers.size, at.layer)};
}

Layout grid_layout(const Grid *grid, Operand operand)
{
    Distribution m = distribution_cyclic(grid->m, grid->m_cycle, grid->rows);
    Distribution n = distribution_cyclic(grid->n, grid->n_cycle, grid->cols);
    if (operand == OPERAND_C) {
        (grid->scatters_rows ? &m : &n)->slow = grid->layers;
        return (Layout){m, n};
    }
    GridDim line = operand == OPERAND_A ? grid->cols : grid->rows;
    Distribution k = distribution_cyclic(grid->k, grid->k_cycles[operand],
                                         grid->cyclic_layers ? grid->layers : line);
    if (grid->cyclic_layers)
        k.slow = line;
    else
        k.ranges = grid->layers;
    return operand == OPERAND_A ? (Layout){m, k} : (Layout){k, n};
}
