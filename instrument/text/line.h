#ifndef INSTRUMENT_TEXT_LINE_H
#define INSTRUMENT_TEXT_LINE_H

#include <stdio.h>

// One line. Control characters in users' names become spaces.
__attribute__((format(printf, 2, 3))) void print_line(FILE *out, const char *format, ...);

#endif
