#include "app/run/owned_matrix.h"

#include <math.h>

#include "comm/task/toolkit.h"

bool owned_matrix_allocate(OwnedMatrix *owned, Layout layout, int rank, ElementType type)
{
    Matrix *matrix = &owned->matrix;
    *matrix = (Matrix){layout, .part = layout_part(&layout, rank)};
    return view_allocate(&matrix->view, &owned->buffer, type, axis_count(matrix->part.rows),
                         axis_count(matrix->part.cols));
}

void owned_matrix_free(OwnedMatrix *owned)
{
    buffer_free(&owned->buffer);
    *owned = (OwnedMatrix){0};
}

typedef struct {
    const Matrix *matrix;
    uint64_t seed;
    Operand operand;
} Generation;

static void generate_share(void *context, int thread, int threads)
{
    enum { BAND = 8192 };
    const Generation *job = context;
    const Matrix *matrix = job->matrix;
    View view = matrix->view;
    uint32_t row_codes[BAND];
    int64_t end = split_start(view.cols, threads, thread + 1);
    for (int64_t row = 0; row < view.rows; row += BAND) {
        int64_t count = min64(BAND, view.rows - row);
        for (int64_t i = 0; i < count; i++)
            row_codes[i] = random_row_code(axis_global(matrix->part.rows, row + i));
        for (int64_t col = split_start(view.cols, threads, thread); col < end; col++)
            random_fill(view_at(view, row, col), view.type, count, row_codes,
                        axis_global(matrix->part.cols, col), job->seed, (int)job->operand);
    }
}

void matrix_generate(const Matrix *matrix, uint64_t seed, Operand operand, int threads)
{
    Generation job = {matrix, seed, operand};
    if (view_bytes(matrix->view) > 0)
        team_run("generate", team_size_for(view_bytes(matrix->view), threads), generate_share,
                 &job);
}

// Scaled so, the random part has a 2-norm under 2 at any order, and the diagonal is at least 3.
void matrix_condition(const Matrix *matrix, int threads)
{
    if (view_bytes(matrix->view) == 0)
        return;
    view_scale(matrix->view, 1 / sqrt((double)matrix_rows(matrix)), threads);
    mask_set_diagonal(&(Mask){{LOWER, 0}, matrix->part}, matrix->view, true, 4);
}
