#include "kernels/factor/decompose.h"

#include <math.h>

#include "kernels/factor/columns.h"

enum { LEAF = 16 };

static int64_t first_half(int64_t cols)
{
    return round_up(cols / 2, LEAF);
}

static int64_t cholesky_by_columns(View a)
{
    Scalar weights[LEAF];
    for (int64_t col = 0; col < a.cols; col++) {
        for (int64_t earlier = 0; earlier < col; earlier++)
            weights[earlier] = conj(view_entry(a, col, earlier));
        column_eliminate(view_block(a, col, col, a.rows, 1), view_block(a, col, 0, a.rows, col),
                         weights);
        double pivot = creal(view_entry(a, col, col));
        bool fails = !(pivot > 0);
        element_store(a.type, view_at(a, col, col), fails ? pivot : sqrt(pivot));
        if (fails)
            return col;
        column_divide(view_block(a, col + 1, col, a.rows, 1), view_entry(a, col, col));
    }
    return a.cols;
}

int64_t decompose_cholesky(const PanelTools *tools, View square)
{
    if (square.cols <= LEAF)
        return cholesky_by_columns(square);
    int64_t half = first_half(square.cols), rest = square.cols - half;
    View a11 = view_block(square, 0, 0, half, half), a21 = view_block(square, half, 0, rest, half);
    View a22 = view_block(square, half, half, rest, rest);
    int64_t done = decompose_cholesky(tools, a11);
    if (done < half)
        return done;
    Structure lower = {OF_C, {{LOWER, 0}, {axis_whole(rest), axis_whole(rest)}}};
    solve_from_right(tools->product, a21, view_adjoint(a11), UPPER, false, tools->for_solving);
    product_run(tools->product, -1, panel_of(a21), panel_of(view_transpose(view_adjoint(a21))), 1,
                a22, &lower);
    return half + decompose_cholesky(tools, a22);
}

typedef struct {
    const PanelTools *tools;
    ChoosePivot pivot;
    void *data;
} Lu;

// Crout's order: each column, and then its pivot's row, gets all of its updates at once.
static void lu_by_columns(const Lu *lu, View a, int64_t first)
{
    Scalar weights[LEAF];
    for (int64_t col = 0; col < a.cols; col++) {
        for (int64_t earlier = 0; earlier < col; earlier++)
            weights[earlier] = view_entry(a, earlier, col);
        column_eliminate(view_block(a, col, col, a.rows, 1), view_block(a, col, 0, a.rows, col),
                         weights);
        lu->pivot(lu->data, first + col);
        if (view_entry(a, col, col) != 0)
            column_divide(view_block(a, col + 1, col, a.rows, 1), view_entry(a, col, col));
        for (int64_t earlier = 0; earlier < col; earlier++)
            weights[earlier] = view_entry(a, col, earlier);
        for (int64_t later = col + 1; later < a.cols; later++) {
            Scalar value = view_entry(a, col, later);
            for (int64_t earlier = 0; earlier < col; earlier++)
                value -= scalar_times(weights[earlier], view_entry(a, earlier, later));
            element_store(a.type, view_at(a, col, later), value);
        }
    }
}

// `a` starts at row and column `first` of the panel.
static void lu_by_halves(const Lu *lu, View a, int64_t first)
{
    if (a.cols <= LEAF) {
        lu_by_columns(lu, a, first);
        return;
    }
    const PanelTools *tools = lu->tools;
    int64_t half = first_half(a.cols), rest = a.cols - half;
    View a11 = view_block(a, 0, 0, half, half), a12 = view_block(a, 0, half, half, rest);
    View a21 = view_block(a, half, 0, a.rows, half), a22 = view_block(a, half, half, a.rows, rest);
    View u12_transposed = view_padded(tools->spare, a.type, rest, half);
    lu_by_halves(lu, view_block(a, 0, 0, a.rows, half), first);
    view_copy(u12_transposed, view_transpose(a12));
    solve_from_right(tools->product, u12_transposed, view_transpose(a11), UPPER, true,
                     tools->for_solving);
    view_copy(a12, view_transpose(u12_transposed));
    product_run(tools->product, -1, panel_of(a21), panel_of(u12_transposed), 1, a22, NULL);
    lu_by_halves(lu, a22, first + half);
}

void decompose_lu(const PanelTools *tools, View panel, ChoosePivot pivot, void *data)
{
    lu_by_halves(&(Lu){tools, pivot, data}, panel, 0);
}
