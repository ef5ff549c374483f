#include "kernels/matrix/update.h"

SPECIALISED void update_column(char *restrict to, Update update, const char *restrict from,
                               int64_t rows, bool single)
{
    double sign = update.conjugates ? -1 : 1;
    for (int64_t i = 0; i < 2 * rows; i += 2) {
        Scalar sum =
            scalar_times(update.weight, scalar_make(real_load(from, i, single),
                                                    sign * real_load(from, i + 1, single)));
        if (update.keep != 0)
            sum += scalar_times(
                update.keep, scalar_make(real_load(to, i, single), real_load(to, i + 1, single)));
        real_store(to, i, single, creal(sum));
        real_store(to, i + 1, single, cimag(sum));
    }
}

SIMD_CLONES static void update_complex(const View *to, const Update *update, const View *from)
{
    for (int64_t col = 0; col < to->cols; col++) {
        if (ELEMENTS[to->type].single)
            update_column(view_at(*to, 0, col), *update, view_at(*from, 0, col), to->rows, true);
        else
            update_column(view_at(*to, 0, col), *update, view_at(*from, 0, col), to->rows, false);
    }
}

static void update_columns(View to, const Update *update, View from)
{
    if (update->conjugates || cimag(update->keep) != 0 || cimag(update->weight) != 0)
        update_complex(&to, update, &from);
    else
        view_accumulate(to, creal(update->keep), creal(update->weight), from);
}

void view_update(View to, const Update *update, View from)
{
    enum { TILE_ROWS = 64, TILE_COLS = 16 };
    if (update_only_copies(update)) {
        view_copy(to, from);
    } else if (to.row_stride != 1) {
        view_update(view_transpose(to), update, view_transpose(from));
    } else if (from.row_stride == 1) {
        update_columns(to, update, from);
    } else {
        _Alignas(CACHE_LINE) char memory[sizeof(Scalar) * TILE_ROWS * TILE_COLS];
        for (int64_t col = 0; col < to.cols; col += TILE_COLS)
            for (int64_t row = 0; row < to.rows; row += TILE_ROWS) {
                View source = view_block(from, row, col, TILE_ROWS, TILE_COLS);
                View tile = view_dense(memory, to.type, source.rows, source.cols);
                view_copy(tile, source);
                update_columns(view_block(to, row, col, TILE_ROWS, TILE_COLS), update, tile);
            }
    }
}
