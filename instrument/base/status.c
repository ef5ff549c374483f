#include "instrument/base/status.h"

#include <stdarg.h>
#include <stdio.h>

void status_set(Status *status, int code, const char *format, ...)
{
    if (status->code != 0)
        return;
    status->code = code;
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(status->message, sizeof status->message, format, arguments);
    va_end(arguments);
    // Messages quote damaged files, whose bytes must not steer the terminal.
    for (char *c = status->message; *c; c++)
        if ((unsigned char)*c < ' ' || *c == 0x7f)
            *c = '?';
}
