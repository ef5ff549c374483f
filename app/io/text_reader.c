#include "app/io/text_reader.h"

#include <stdlib.h>
#include <string.h>

#include "instrument/base/memory.h"
#include "instrument/base/text.h"

// Readers may look a word past a line's end.
enum { CHUNK = 512 << 10, TEXT_BYTES = LONGEST_LINE + CHUNK + 16 };

static bool read_more(TextReader *reader)
{
    int64_t got = source_read(&reader->source, reader->text + reader->end, CHUNK, reader->status);
    if (got < 0)
        return false;
    reader->end += (size_t)got;
    reader->text[reader->end] = '\0';
    reader->at_end = got < CHUNK;
    return !reader->source.compressed || (double)reader->source.position <= reader->most_inflated ||
           status_fail(reader->status, EXIT_INPUT,
                       "%s inflates far past the size that its header states; it is damaged",
                       reader->path);
}

bool text_reader_open(TextReader *reader, const char *path, Status *status)
{
    *reader = (TextReader){.path = path, .status = status, .most_inflated = SPARE_INFLATED};
    if (!source_open(&reader->source, path, NULL, status))
        return false;
    reader->text = allocate(TEXT_BYTES, 1);
    if (!read_more(reader)) {
        text_reader_close(reader);
        return false;
    }
    if (strncmp(reader->text, "\xef\xbb\xbf", 3) == 0)
        reader->next = 3;
    return true;
}

static void finish_line_end(TextReader *reader)
{
    if (reader->after_return && reader->next < reader->end) {
        reader->next += reader->text[reader->next] == '\n';
        reader->after_return = false;
    }
}

const char *text_reader_peek(TextReader *reader, int64_t *length)
{
    finish_line_end(reader);
    const char *text = reader->text + reader->next,
               *last = memrchr(text, '\n', reader->end - reader->next);
    *length = last ? last + 1 - text : 0;
    return text;
}

void text_reader_skip(TextReader *reader, int64_t length, int64_t lines)
{
    reader->next += (size_t)length;
    reader->line += lines;
}

char *text_reader_next(TextReader *reader)
{
    for (;;) {
        finish_line_end(reader);
        char *line = reader->text + reader->next;
        size_t length = strcspn(line, "\r\n"), left = reader->end - reader->next;
        bool binary = length < left && line[length] == '\0';
        if (binary || length > LONGEST_LINE) {
            status_set(reader->status, EXIT_INPUT, "%s:%lld: %s", reader->path,
                       (long long)reader->line + 1,
                       binary ? "this is not a text file in UTF-8: it holds a zero byte, as UTF-16 "
                                "and binary files do; save it as UTF-8"
                              : "a line may have at most 1 MiB");
            return NULL;
        }
        if (length < left || (reader->at_end && length > 0)) {
            reader->after_return = line[length] == '\r';
            line[length] = '\0';
            reader->next += length + (length < left);
            reader->line++;
            return line;
        }
        if (reader->at_end)
            return NULL;
        memmove(reader->text, line, left);
        reader->next = 0;
        reader->end = left;
        if (!read_more(reader))
            return NULL;
    }
}

bool text_reader_require_utf8(const TextReader *reader, const char *text)
{
    for (int length; *text; text += length)
        if (!(length = text_utf8_length(text)))
            return status_fail(reader->status, EXIT_INPUT,
                               "%s:%lld: the byte 0x%02x is not UTF-8, so the file has another "
                               "encoding or is not text; save it as UTF-8",
                               reader->path, (long long)reader->line, (unsigned char)*text);
    return true;
}

void text_reader_close(TextReader *reader)
{
    source_close(&reader->source);
    free(reader->text);
}
