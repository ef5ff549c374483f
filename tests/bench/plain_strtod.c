// Takes the place of app/io/decimal.c and number_lines.c, to measure what they are worth: each line
// of a Matrix Market file is then read alone, and each number by strtod.
#include <stdlib.h>

#include "app/io/decimal.h"
#include "app/io/number_lines.h"

const char *decimal_parse(const char *text, double *value)
{
    char *end;
    *value = strtod(text, &end);
    return end > text ? end : NULL;
}

bool number_lines_parse(NumberLines *parsed, const char *text, int64_t length, int per_line,
                        int threads)
{
    (void)parsed, (void)text, (void)length, (void)per_line, (void)threads;
    return false;
}

void number_lines_free(NumberLines *parsed)
{
    (void)parsed;
}
