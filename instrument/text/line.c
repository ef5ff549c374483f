#include "instrument/text/line.h"

#include <stdlib.h>

#include "instrument/base/text.h"

void print_line(FILE *out, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    char *line = text_vformat(format, arguments);
    va_end(arguments);
    for (char *c = line; *c; c++)
        if ((unsigned char)*c < ' ' || *c == 0x7f)
            *c = ' ';
    fprintf(out, "%s\n", line);
    free(line);
}
