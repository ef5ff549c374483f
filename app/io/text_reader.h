// Lines of a text file in UTF-8, whatever its line ends, with or without a byte order mark.
#ifndef APP_IO_TEXT_READER_H
#define APP_IO_TEXT_READER_H

#include <stddef.h>
#include <stdint.h>

#include "app/io/source.h"

enum { LONGEST_LINE = 1 << 20, SPARE_INFLATED = 16 << 20 };

typedef struct {
    const char *path;
    Status *status;
    int64_t line; // the number of the last one returned
    Source source;
    double most_inflated; // bytes of a compressed file
    bool at_end, after_return;
    char *text;
    size_t next, end;
} TextReader;

bool text_reader_open(TextReader *reader, const char *path, Status *status);
// A line without its ending, valid until the next call. NULL at the end, or when status is set.
char *text_reader_next(TextReader *reader);
// The lines that are ready, up to the last LF, as they are in the file. They stay unread.
const char *text_reader_peek(TextReader *reader, int64_t *length);
void text_reader_skip(TextReader *reader, int64_t length, int64_t lines);
// Fails, naming the last line, unless `text` is UTF-8. Comments need not be, since nothing reads
// them.
bool text_reader_require_utf8(const TextReader *reader, const char *text);
void text_reader_close(TextReader *reader);

#endif
