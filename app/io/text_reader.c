#include "app/io/text_reader.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>

#include "instrument/base/memory.h"

// UTF-8 takes at most half as much again as UTF-16. Readers may look a word past a line's end.
enum { CHUNK = 512 << 10, TEXT_BYTES = LONGEST_LINE + 2 * CHUNK + 16 };

static bool read_raw(TextReader *reader)
{
    int64_t wanted = CHUNK - (int64_t)reader->raw_length;
    int64_t got =
        source_read(&reader->source, reader->raw + reader->raw_length, wanted, reader->status);
    if (got < 0)
        return false;
    reader->raw_length += (size_t)got;
    reader->at_end = got < wanted;
    return !reader->source.compressed || (double)reader->source.position <= reader->most_inflated ||
           status_fail(reader->status, EXIT_INPUT,
                       "%s inflates far past the size that its header states; it is damaged",
                       reader->path);
}

// These formats start with ASCII, so the pattern of zeros tells the encoding when no mark does.
static const char *wide_encoding(const unsigned char *start, size_t length)
{
    if (length < 2)
        return NULL;
    bool little = (start[0] == 0xff && start[1] == 0xfe) || (start[0] && !start[1]);
    if (little)
        return length >= 4 && !start[2] && !start[3] ? "UTF-32LE" : "UTF-16LE";
    if (!start[0] && !start[1])
        return length >= 4 && start[3] ? "UTF-32BE" : NULL;
    return !start[0] || (start[0] == 0xfe && start[1] == 0xff) ? "UTF-16BE" : NULL;
}

static bool decode_raw(TextReader *reader)
{
    char *from = reader->raw, *to = reader->text + reader->end;
    size_t room = 2 * (size_t)CHUNK;
    if (!reader->converting) {
        to = mempcpy(to, from, reader->raw_length);
        reader->raw_length = 0;
    } else if (iconv(reader->converter, &from, &reader->raw_length, &to, &room) == (size_t)-1 &&
               (errno != EINVAL || reader->at_end)) {
        return status_fail(reader->status, EXIT_INPUT,
                           "%s: this is not text, or is damaged UTF-16; save it as UTF-8",
                           reader->path);
    }
    memmove(reader->raw, from, reader->raw_length);
    *to = '\0';
    reader->end = (size_t)(to - reader->text);
    return true;
}

bool text_reader_open(TextReader *reader, const char *path, Status *status)
{
    *reader = (TextReader){.path = path, .status = status, .most_inflated = SPARE_INFLATED};
    if (!source_open(&reader->source, path, NULL, status))
        return false;
    reader->raw = reallocate(NULL, CHUNK, 1);
    reader->text = allocate(TEXT_BYTES, 1);
    const char *encoding =
        read_raw(reader) ? wide_encoding((unsigned char *)reader->raw, reader->raw_length) : NULL;
    if (encoding) {
        reader->converter = iconv_open("UTF-8", encoding);
        reader->converting = (intptr_t)reader->converter != -1;
    }
    if (status->code != 0 || !decode_raw(reader)) {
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
                       binary ? "this is not a text file: it holds a zero byte"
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
        if (!read_raw(reader) || !decode_raw(reader))
            return NULL;
    }
}

void text_reader_close(TextReader *reader)
{
    if (reader->converting)
        iconv_close(reader->converter);
    source_close(&reader->source);
    free(reader->raw);
    free(reader->text);
}
