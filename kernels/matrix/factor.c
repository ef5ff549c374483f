#include "kernels/matrix/factor.h"

#include <string.h>

#include "kernels/matrix/integers.h"

Slivers slivers_make(char *data, int64_t width, int64_t depth, int64_t element_bytes)
{
    int64_t column_step = width * element_bytes;
    return (Slivers){data, width, column_step, round_up(column_step * depth, CACHE_LINE)};
}

Factor factor_of(View view)
{
    return (Factor){.view = view};
}

Factor factor_columns(Factor factor, int64_t first, int64_t count)
{
    factor.view = view_block(factor.view, 0, first, factor.view.rows, count);
    if (factor.slivers.data)
        factor.slivers = slivers_from(factor.slivers, 0, first);
    return factor;
}

Factor factor_rows(Factor factor, int64_t first, int64_t count)
{
    factor.view = view_block(factor.view, first, 0, count, factor.view.cols);
    if (factor.slivers.data)
        factor.slivers = slivers_from(factor.slivers, first, 0);
    return factor;
}

void factor_copy(Factor to, Factor from)
{
    if (!to.slivers.data) {
        view_copy(to.view, from.view);
        return;
    }
    for (int64_t sliver = 0; sliver * to.slivers.width < to.view.rows; sliver++)
        memcpy(to.slivers.data + sliver * to.slivers.sliver_step,
               from.slivers.data + sliver * from.slivers.sliver_step,
               (size_t)(to.view.cols * to.slivers.column_step));
}
