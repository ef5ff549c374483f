#include "comm/layout/matrix.h"

#include <string.h>

#include "kernels/matrix/integers.h"
#include "kernels/matrix/random.h"
#include "kernels/matrix/team.h"

int64_t matrix_bytes(Part part, ElementType type)
{
    int64_t rows = axis_count(part.rows);
    return rows ? view_padded_rows(type, rows) * axis_count(part.cols) * ELEMENTS[type].size : 0;
}

bool matrix_allocate(Matrix *matrix, Part part, ElementType type)
{
    matrix->part = part;
    return view_allocate(&matrix->view, &matrix->buffer, type, axis_count(part.rows),
                         axis_count(part.cols));
}

void matrix_free(Matrix *matrix)
{
    buffer_free(&matrix->buffer);
    *matrix = (Matrix){0};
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

SPECIALISED void copy_run(char *to, const char *from, int64_t bytes)
{
    // An element-cyclic layout copies one element at a time, where a call would dominate.
    if (bytes == 8)
        memcpy(to, from, 8);
    else
        memcpy(to, from, (size_t)bytes);
}

SPECIALISED void copy_rows(char *dense, char *column, int64_t column_start, Axis rows,
                           int64_t first, int64_t count, int64_t size, bool to_dense)
{
    int64_t place = axis_global(rows, first) - column_start;
    for (int64_t run = axis_run(rows, first, first + count); count > 0;) {
        if (to_dense)
            copy_run(dense, column + place * size, run * size);
        else
            copy_run(column + place * size, dense, run * size);
        dense += run * size;
        place += run + (rows.owners - 1) * rows.block;
        count -= run;
        run = min64(count, rows.block);
    }
}

void rows_collect(char *dense, const char *column, int64_t column_start, Axis rows, int64_t first,
                  int64_t count, int64_t size)
{
    copy_rows(dense, (char *)column, column_start, rows, first, count, size, true);
}

void rows_place(char *column, int64_t column_start, const char *dense, Axis rows, int64_t first,
                int64_t count, int64_t size)
{
    copy_rows((char *)dense, column, column_start, rows, first, count, size, false);
}
