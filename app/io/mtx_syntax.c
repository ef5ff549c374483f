#include "app/io/mtx_syntax.h"

#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>

#include "app/io/decimal.h"
#include "instrument/base/text.h"

bool mtx_refuse(const Mtx *mtx, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    char *reason = text_vformat(format, arguments);
    va_end(arguments);
    status_set(mtx->reader.status, EXIT_INPUT, "%s:%lld: %s", mtx->reader.path,
               (long long)mtx->reader.line, reason);
    free(reason);
    return false;
}

static const char *skip_blanks(const char *text)
{
    for (;; text++) {
        if (text[0] == '\xc2' && text[1] == '\xa0')
            text++;
        else if (*text != ' ' && *text != '\t' && *text != '\x1a')
            return text;
    }
}

const char *mtx_next_line(Mtx *mtx)
{
    for (const char *line; (line = text_reader_next(&mtx->reader));)
        if (!mtx_line_ends(line = skip_blanks(line)))
            return line;
    return NULL;
}

bool mtx_take_number(const Mtx *mtx, const char **cursor, double *value)
{
    const char *end = decimal_parse(*cursor, value), *next = end ? skip_blanks(end) : NULL;
    if (end && (next > end || mtx_line_ends(next))) {
        *cursor = next;
        return true;
    }
    if (mtx_line_ends(*cursor))
        return mtx_refuse(mtx, "a number is missing; the file may be cut short");
    if (!text_reader_require_utf8(&mtx->reader, *cursor))
        return false;
    int length = (int)strcspn(*cursor, " \t");
    return mtx_refuse(mtx,
                      "'%.*s' is not a number; use a decimal point, and spaces between numbers",
                      length < 40 ? length : 40, *cursor);
}

bool mtx_take_index(const Mtx *mtx, const char **cursor, int64_t low, int64_t high,
                    const char *what, int64_t *index)
{
    double value;
    if (!mtx_take_number(mtx, cursor, &value))
        return false;
    if (!mtx_is_index(value, low, high))
        return mtx_refuse(mtx,
                          "%s %.17g is out of range: expected a whole number from %lld to %lld",
                          what, value, (long long)low, (long long)high);
    *index = (int64_t)value;
    return true;
}

static int word_index(const char *word, const char *const *words, int count)
{
    while (--count >= 0 && strcasecmp(word, words[count]) != 0)
        continue;
    return count;
}

enum { BANNER_WORDS = 5, WORD_SIZE = 32 };

// Words that the line lacks are left as they are.
static void split_banner(const char *line, char words[BANNER_WORDS][WORD_SIZE])
{
    for (int word = 0; word < BANNER_WORDS && *(line = skip_blanks(line)); word++) {
        const char *start = line;
        while (*line && skip_blanks(line) == line)
            line++;
        snprintf(words[word], WORD_SIZE, "%.*s", (int)(line - start), start);
    }
}

static bool read_banner(Mtx *mtx)
{
    static const char *const LAYOUTS[] = {"array", "coordinate"};
    static const char *const FIELDS[] = {"pattern", "real",   "complex",
                                         "integer", "double", "unsigned-integer"};
    static const char *const SYMMETRIES[] = {"general", "symmetric", "skew-symmetric", "hermitian"};
    char words[BANNER_WORDS][WORD_SIZE] = {"", "", "", "", "general"};
    const char *line;
    while ((line = text_reader_next(&mtx->reader)) && !*(line = skip_blanks(line)))
        continue;
    if (line && !text_reader_require_utf8(&mtx->reader, line))
        return false;
    if (line)
        split_banner(line + strspn(line, "%"), words);
    if (strcasecmp(words[0], "MatrixMarket") != 0 || strcasecmp(words[1], "matrix") != 0)
        return mtx_refuse(mtx, "this is neither .npy, .npz, HDF5 nor Matrix Market, which starts "
                               "like %%%%MatrixMarket matrix array real general; convert a table "
                               "of numbers with numpy.save(NEW, numpy.loadtxt(OLD))");
    int layout = word_index(words[2], LAYOUTS, COUNT_OF(LAYOUTS));
    int field = word_index(words[3], FIELDS, COUNT_OF(FIELDS));
    int symmetry = word_index(words[4], SYMMETRIES, COUNT_OF(SYMMETRIES));
    if (layout < 0 || field < 0 || symmetry < 0 || (layout == 0 && field == 0))
        return mtx_refuse(mtx,
                          "cannot read '%s %s %s': expected array or coordinate; real, integer, "
                          "complex or (for coordinate) pattern; and general, symmetric, "
                          "skew-symmetric or hermitian",
                          words[2], words[3], words[4]);
    mtx->coordinate = layout;
    mtx->values = field <= 2 ? field : 1;
    mtx->symmetry = (Symmetry)symmetry;
    return true;
}

bool mtx_read_header(Mtx *mtx)
{
    enum { LONGEST_ENTRY = 200 };
    const int64_t largest = (int64_t)1 << 50;
    int64_t listed = 0;
    if (!read_banner(mtx))
        return false;
    const char *line = mtx_next_line(mtx);
    if (!line)
        return mtx_refuse(mtx, "the file ends before the line with the sizes");
    if (!mtx_take_index(mtx, &line, 0, largest, "the row count", &mtx->rows) ||
        !mtx_take_index(mtx, &line, 0, largest, "the column count", &mtx->cols) ||
        (mtx->coordinate && !mtx_take_index(mtx, &line, 0, largest, "the entry count", &listed)))
        return false;
    if (!mtx_line_ends(line))
        return mtx_refuse(mtx, "expected only rows, columns%s",
                          mtx->coordinate ? " and entries" : "");
    if (mtx->symmetry != GENERAL && mtx->rows != mtx->cols)
        return mtx_refuse(mtx, "a matrix with a symmetry must be square");
    double rows = (double)mtx->rows, diagonal = mtx->symmetry == SKEW_SYMMETRIC ? -1 : 1;
    mtx->entries =
        mtx->symmetry == GENERAL ? rows * (double)mtx->cols : rows * (rows + diagonal) / 2;
    if (mtx->coordinate)
        mtx->entries = (double)listed;
    mtx->reader.most_inflated += LONGEST_ENTRY * mtx->entries;
    return true;
}
