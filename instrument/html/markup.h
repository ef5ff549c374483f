// Small pieces of HTML. All text that passes through here is escaped.
#ifndef INSTRUMENT_HTML_MARKUP_H
#define INSTRUMENT_HTML_MARKUP_H

#include <jansson.h>
#include <stdio.h>

#include "instrument/base/text.h"

void html_text(FILE *out, const char *text);
// <tag>text</tag>. `tag` may carry attributes.
__attribute__((format(printf, 3, 4))) void html_element(FILE *out, const char *tag,
                                                        const char *format, ...);

// A name for a link or a file, from the escaped title up to `end`. It is none that is in `taken`,
// which it joins.
Label html_unique_name(const char *title, char end, json_t *taken);

// A section's figures and tables flow into as many columns as fit.
void section_open(FILE *out, const char *title);
void section_close(FILE *out);
// Stands where a chart or table would, and says why it is missing.
void html_no_data(FILE *out, const char *title, const char *reason);

typedef enum {
    AS_TEXT,
    AS_WHOLE,
    AS_NUMBER,
    AS_FIXED,
    AS_SECONDS,
    AS_BYTES,
    AS_RATE, // bytes a second
    AS_SHARE,
    AS_BUCKET // the range of sizes that an event's size stands for
} Style;

Label label_bucket(double bytes);
Label label_rate(double bytes_per_second);

typedef struct {
    const char *title, *path;
    Style style;
} Field;

// A cell of a table that reads as `text` and sorts as `figure`.
void put_cell(json_t *row, const char *key, const char *text, double figure);

// A large figure that is no field of the record. It belongs between the other two calls.
void headlines_open(FILE *out);
void html_headline(FILE *out, const char *title, const char *text);
void headlines_close(FILE *out);
// Large figures, each tagged with its path in the record.
void html_headlines(FILE *out, const json_t *record, const Field *fields, int count);
// Sortable. It shows the first `most_rows`, and a long one says how many rows it has.
void html_table(FILE *out, const char *title, const json_t *rows, const Field *columns, int count,
                size_t most_rows);
// The same without a card around it.
void html_rows(FILE *out, const json_t *rows, const Field *columns, int count, size_t most_rows);
// An object's members, with those of nested objects under dotted names.
void html_facts(FILE *out, const char *title, const json_t *object);

#endif
