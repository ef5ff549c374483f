#include "app/io/local_rows.h"

#include <string.h>

#include "comm/task/toolkit.h"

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
