#include "comm/layout/matrix.h"

int64_t part_bytes(Part part, ElementType type)
{
    int64_t rows = axis_count(part.rows);
    return rows ? view_padded_rows(type, rows) * axis_count(part.cols) * ELEMENTS[type].size : 0;
}

Triangle matrix_stored(const Matrix *matrix)
{
    if (matrix->form == FORM_IDENTITY)
        return (Triangle){LOWER, matrix_rows(matrix)};
    return matrix->form == FORM_UNIT ? triangle_strict(matrix->triangle) : matrix->triangle;
}

Part matrix_part(const Matrix *matrix, int rank)
{
    rank = matrix->ranks ? matrix->ranks[rank] : rank;
    return rank < 0 ? (Part){axis_whole(0), axis_whole(0)} : layout_part(&matrix->layout, rank);
}

Matrix matrix_as(const Matrix *matrix, Form form, int64_t side)
{
    Matrix result = *matrix;
    result.form = form;
    result.triangle = (Triangle){side, 0};
    return result;
}

Matrix matrix_new(ElementType type, Layout layout, int rank, Arena *arena)
{
    Part part = layout_part(&layout, rank);
    return (Matrix){layout, part,
                    .view = view_padded(arena_take(arena, part_bytes(part, type)), type,
                                        axis_count(part.rows), axis_count(part.cols))};
}

Matrix matrix_in(View memory, Layout layout, int rank)
{
    Part part = layout_part(&layout, rank);
    return (Matrix){layout, part,
                    .view = view_block(memory, 0, 0, axis_count(part.rows), axis_count(part.cols))};
}

Matrix matrix_like(const Matrix *like, Layout layout, int rank, Arena *arena)
{
    Matrix stored = matrix_new(like->view.type,
                               like->transposed ? layout_transposed(layout) : layout, rank, arena);
    stored.view.conjugate = like->view.conjugate;
    return like->transposed ? matrix_transposed(&stored) : stored;
}

Matrix matrix_identity(ElementType type, int64_t size, int rank, int ranks)
{
    Layout layout = layout_on_one_rank(size, size, 0, ranks);
    return (Matrix){layout, layout_part(&layout, rank), view_dense(NULL, type, 0, 0),
                    .form = FORM_IDENTITY, .triangle = {LOWER, 0}};
}

Matrix matrix_transposed(const Matrix *matrix)
{
    return (Matrix){layout_transposed(matrix->layout),
                    part_transposed(matrix->part),
                    view_transpose(matrix->view),
                    !matrix->transposed,
                    matrix->form,
                    triangle_transposed(matrix->triangle),
                    matrix->ranks};
}

Matrix matrix_as_lower(const Matrix *matrix)
{
    return matrix->triangle.side == UPPER ? matrix_transposed(matrix) : *matrix;
}

Matrix matrix_adjoint(const Matrix *matrix)
{
    Matrix adjoint = matrix_transposed(matrix);
    adjoint.view = view_adjoint(matrix->view);
    return adjoint;
}

Matrix matrix_mirror(const Matrix *matrix)
{
    Matrix mirror = (matrix->form == FORM_HERMITIAN ? matrix_adjoint : matrix_transposed)(matrix);
    mirror.form = FORM_PLAIN;
    mirror.triangle = triangle_strict(mirror.triangle);
    return mirror;
}

Matrix matrix_block(const Matrix *matrix, int rank, Range rows, Range cols)
{
    Range down = axis_local_range(matrix->part.rows, rows);
    Range across = axis_local_range(matrix->part.cols, cols);
    Matrix block = *matrix;
    block.layout = (Layout){distribution_within(matrix->layout.rows, rows),
                            distribution_within(matrix->layout.cols, cols)};
    block.part = matrix_part(&block, rank);
    block.triangle = triangle_from(matrix->triangle, rows.first, cols.first);
    block.view = view_block(matrix->view, down.first, across.first, down.end - down.first,
                            across.end - across.first);
    return block;
}
