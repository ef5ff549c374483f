// Between a rank's rows of a column, and the whole column as a file holds it.
#ifndef APP_IO_LOCAL_ROWS_H
#define APP_IO_LOCAL_ROWS_H

#include "comm/task/toolkit.h"

// Copies `count` elements between a dense run of local rows from `first` on, and the places that
// they have in a column whose first element is global row `column_start`.
void rows_collect(char *dense, const char *column, int64_t column_start, Axis rows, int64_t first,
                  int64_t count, int64_t size);
void rows_place(char *column, int64_t column_start, const char *dense, Axis rows, int64_t first,
                int64_t count, int64_t size);

#endif
