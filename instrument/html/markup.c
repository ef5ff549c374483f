#include "instrument/html/markup.h"

#include <ctype.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "instrument/base/json.h"

// A table of no more rows is shown whole, and a longer one scrolls in its box.
enum { FEW_ROWS = 12 };

void html_text(FILE *out, const char *text)
{
    for (int length; *text; text += length ? length : 1) {
        length = text_utf8_length(text);
        if (strchr("<>&\"'", *text))
            fprintf(out, "%s",
                    (const char *[]){"&lt;", "&gt;", "&amp;", "&quot;",
                                     "&#39;"}[strcspn("<>&\"'", (char[]){*text, 0})]);
        else if (length > 0 && (unsigned char)*text >= ' ')
            fwrite(text, 1, (size_t)length, out);
        else
            fputc(' ', out);
    }
}

void html_element(FILE *out, const char *tag, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    char *text = text_vformat(format, arguments);
    va_end(arguments);
    fprintf(out, "<%s>", tag);
    html_text(out, text);
    fprintf(out, "</%.*s>", (int)strcspn(tag, " "), tag);
    free(text);
}

Label html_unique_name(const char *title, char end, json_t *taken)
{
    Label name = label("%s", "");
    bool gap = false;
    for (const char *c = title; *c != end; c++) {
        if (isalnum((unsigned char)*c))
            text_append(name.text, sizeof name.text - 6, "%s%c", gap && name.text[0] ? "-" : "",
                        tolower((unsigned char)*c));
        gap = !isalnum((unsigned char)*c);
    }
    add_count(taken, name.text, 1);
    if (get_count(taken, name.text) > 1)
        text_append(name.text, sizeof name.text, ".%d", (int)get_count(taken, name.text));
    return name;
}

void section_open(FILE *out, const char *title)
{
    fputs("\n<section>", out);
    html_element(out, "h2", "%s", title);
    fputs("<div class=\"cards\">\n", out);
}

void section_close(FILE *out)
{
    fputs("</div></section>\n", out);
}

void html_no_data(FILE *out, const char *title, const char *reason)
{
    fputs("<div class=\"card\">", out);
    html_element(out, "h3", "%s", title);
    html_element(out, "p class=\"note\"", "No data: %s.", reason);
    fputs("</div>\n", out);
}

// A bucket keeps a size's three highest bits.
Label label_bucket(double bytes)
{
    if (!(bytes >= 8))
        return label_fixed(bytes, 0);
    return label("%.0f to %.0f", bytes, bytes + ldexp(1, ilogb(bytes) - 2) - 1);
}

Label label_rate(double bytes_per_second)
{
    return label("%.20s%s", label_bytes(bytes_per_second).text,
                 isfinite(bytes_per_second) ? "/s" : "");
}

static Label styled(double value, Style style)
{
    switch (style) {
    case AS_WHOLE:
        return label_fixed(value, 0);
    case AS_FIXED:
        return label_fixed(value, 2);
    case AS_SECONDS:
        return label_seconds(value);
    case AS_BYTES:
        return label_bytes(value);
    case AS_RATE:
        return label_rate(value);
    case AS_SHARE:
        return label_percent(value);
    case AS_BUCKET:
        return label_bucket(value);
    default:
        return label_number(value, 4);
    }
}

static void write_value(FILE *out, const json_t *value, Style style, const char *when_missing)
{
    if (!value || json_is_null(value)) {
        fputs(when_missing, out);
        return;
    }
    char *text = json_is_number(value) && style != AS_TEXT
                     ? text_format("%s", styled(figure_of(value), style).text)
                     : value_text(value);
    html_text(out, json_is_boolean(value) ? (json_is_true(value) ? "yes" : "no") : text);
    free(text);
}

void headlines_open(FILE *out)
{
    fputs("<dl class=\"headlines\">", out);
}

void html_headline(FILE *out, const char *title, const char *text)
{
    fputs("<div>", out);
    html_element(out, "dt", "%s", title);
    html_element(out, "dd", "%s", text);
    fputs("</div>", out);
}

void headlines_close(FILE *out)
{
    fputs("</dl>\n", out);
}

void html_headlines(FILE *out, const json_t *record, const Field *fields, int count)
{
    headlines_open(out);
    for (const Field *field = fields; field < fields + count; field++) {
        fputs("<div>", out);
        html_element(out, "dt", "%s", field->title);
        fprintf(out, "<dd data-field=\"%s\">", field->path);
        write_value(out, get(record, field->path), field->style,
                    "<span class=\"note\">unavailable</span>");
        fputs("</dd></div>", out);
    }
    headlines_close(out);
}

void put_cell(json_t *row, const char *key, const char *text, double figure)
{
    json_t *cell = member_object(row, key);
    put_text(cell, "text", text);
    put_figure(cell, "figure", figure);
}

static void write_row(FILE *out, const json_t *row, const Field *columns, int count)
{
    fputs("<tr>", out);
    for (const Field *column = columns; column < columns + count; column++) {
        const json_t *value = get(row, column->path), *text = get(value, "text");
        double figure = text ? get_figure(value, "figure") : figure_of(value);
        fputs(column->style == AS_TEXT ? "<td class=\"text\"" : "<td", out);
        if (isfinite(figure))
            fprintf(out, " data-value=\"%.17g\"", figure);
        fputc('>', out);
        write_value(out, text ? text : value, column->style, column->style == AS_TEXT ? "" : "n/a");
        fputs("</td>", out);
    }
    fputs("</tr>\n", out);
}

// A phone shows no scrollbar, so the count is the cue. The script adds which rows are in view.
static void close_table(FILE *out, size_t shown, size_t rows)
{
    fprintf(out, "</tbody></table></div><p class=\"note count%s\">",
            rows > FEW_ROWS || shown < rows ? "" : " few");
    if (shown < rows)
        fprintf(out, "The first %zu of %zu rows; the record has them all.", shown, rows);
    else
        fprintf(out, "%zu row%s.", rows, rows == 1 ? "" : "s");
    fputs("<span></span></p>", out);
}

void html_rows(FILE *out, const json_t *rows, const Field *columns, int count, size_t most_rows)
{
    fputs("<div class=\"scroll\" tabindex=\"0\"><table class=\"sortable\"><thead><tr>", out);
    for (const Field *column = columns; column < columns + count; column++) {
        fprintf(out, "<th data-column=\"%s\"%s>", column->path,
                column->style == AS_TEXT ? " class=\"text\"" : "");
        html_element(out, "button", "%s", column->title);
        fputs("</th>", out);
    }
    fputs("</tr></thead><tbody>\n", out);
    FOR_EACH (row, rows)
        if (row_index < most_rows)
            write_row(out, row, columns, count);
    size_t size = json_array_size(rows);
    close_table(out, size < most_rows ? size : most_rows, size);
}

void html_table(FILE *out, const char *title, const json_t *rows, const Field *columns, int count,
                size_t most_rows)
{
    fprintf(out, "<div class=\"card%s\">", count > 4 ? " wide" : "");
    html_element(out, "h3", "%s", title);
    html_rows(out, rows, columns, count, most_rows);
    fputs("</div>\n", out);
}

// Returns the number of rows.
static size_t write_members(FILE *out, const char *prefix, json_t *object)
{
    size_t rows = 0;
    const char *key;
    json_t *value;
    json_object_foreach (object, key, value) {
        char *name = text_format("%s%s%s", prefix, prefix[0] ? "." : "", key);
        if (json_is_object(value)) {
            rows += write_members(out, name, value);
        } else if (!json_is_array(value) && !json_is_null(value)) {
            fputs("<tr>", out);
            html_element(out, "th class=\"text\"", "%s", name);
            fputs("<td class=\"text\">", out);
            write_value(out, value, AS_TEXT, "");
            fputs("</td></tr>\n", out);
            rows++;
        }
        free(name);
    }
    return rows;
}

void html_facts(FILE *out, const char *title, const json_t *object)
{
    fputs("<div class=\"card\">", out);
    html_element(out, "h3", "%s", title);
    fputs("<div class=\"scroll\" tabindex=\"0\"><table><tbody>", out);
    size_t rows = write_members(out, "", (json_t *)object);
    close_table(out, rows, rows);
    fputs("</div>\n", out);
}
