#include "kernels/matrix/panel.h"

#include <string.h>

#include "kernels/matrix/integers.h"

Slivers slivers_make(char *data, int64_t width, int64_t depth, int64_t element_bytes)
{
    int64_t column_step = width * element_bytes;
    return (Slivers){data, width, column_step, round_up(column_step * depth, CACHE_LINE)};
}

Panel panel_of(View view)
{
    return (Panel){.view = view};
}

Panel panel_columns(Panel panel, int64_t first, int64_t count)
{
    panel.view = view_block(panel.view, 0, first, panel.view.rows, count);
    if (panel.slivers.data)
        panel.slivers = slivers_from(panel.slivers, 0, first);
    return panel;
}

Panel panel_rows(Panel panel, int64_t first, int64_t count)
{
    panel.view = view_block(panel.view, first, 0, count, panel.view.cols);
    if (panel.slivers.data)
        panel.slivers = slivers_from(panel.slivers, first, 0);
    return panel;
}

void panel_copy(Panel to, Panel from)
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
