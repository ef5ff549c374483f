#include "comm/layout/matrix.h"

int64_t part_bytes(Part part, ElementType type)
{
    int64_t rows = axis_count(part.rows);
    return rows ? view_padded_rows(type, rows) * axis_count(part.cols) * ELEMENTS[type].size : 0;
}

Matrix matrix_like(const Matrix *like, Layout layout, int rank, Arena *arena)
{
    ElementType type = like->view.type;
    Matrix stored = {.layout = like->transposed ? layout_transposed(layout) : layout};
    stored.part = layout_part(&stored.layout, rank);
    stored.view = view_padded(arena_take(arena, part_bytes(stored.part, type)), type,
                              axis_count(stored.part.rows), axis_count(stored.part.cols));
    stored.view.conjugate = like->view.conjugate;
    return like->transposed ? matrix_transposed(&stored) : stored;
}

Matrix matrix_transposed(const Matrix *matrix)
{
    return (Matrix){layout_transposed(matrix->layout), part_transposed(matrix->part),
                    view_transpose(matrix->view), !matrix->transposed};
}

Matrix matrix_block(const Matrix *matrix, int rank, Range rows, Range cols)
{
    Range down = axis_local_range(matrix->part.rows, rows);
    Range across = axis_local_range(matrix->part.cols, cols);
    Matrix block = *matrix;
    block.layout = (Layout){distribution_within(matrix->layout.rows, rows),
                            distribution_within(matrix->layout.cols, cols)};
    block.part = layout_part(&block.layout, rank);
    block.view = view_block(matrix->view, down.first, across.first, down.end - down.first,
                            across.end - across.first);
    return block;
}
