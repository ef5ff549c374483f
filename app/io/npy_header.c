#include "app/io/npy.h"

#include <ctype.h>
#include <stdlib.h>
#include <string.h>

#include "app/io/source.h"
#include "instrument/base/memory.h"
#include "instrument/base/text.h"

enum { LONGEST_HEADER = 1 << 20, MAGIC_BYTES = 6 };
static const char NATIVE_ORDER = __BYTE_ORDER__ == __ORDER_LITTLE_ENDIAN__ ? '<' : '>';

// The header is a Python dictionary. Returns where the last value of `key` starts, or "".
static const char *value_of(const char *header, const char *key)
{
    size_t length = strlen(key);
    const char *value = "";
    for (const char *found = header; (found = strstr(found, key)); found += length) {
        const char *after = found + length;
        if (found == header || (found[-1] != '\'' && found[-1] != '"') || *after != found[-1])
            continue;
        after += 1 + strspn(after + 1, " \t\n");
        if (*after == ':')
            value = after + 1 + strspn(after + 1, " \t\n");
    }
    return value;
}

static bool parse_type(const char *value, MatrixFile *file)
{
    static const char *const KNOWN[] = {"b1", "i1", "i2", "i4", "i8", "u1", "u2",
                                        "u4", "u8", "f2", "f4", "f8", "c8", "c16"};
    char quote = *value;
    if (quote != '\'' && quote != '"')
        return false;
    value++;
    file->npy.swapped = *value == (NATIVE_ORDER == '<' ? '>' : '<');
    value += *value && strchr("<>|=", *value);
    for (int i = 0; i < COUNT_OF(KNOWN); i++) {
        size_t length = strlen(KNOWN[i]);
        if (strncmp(value, KNOWN[i], length) != 0 || value[length] != quote)
            continue;
        char kind = file->npy.kind = *value;
        int size = file->npy.size = (int)strtol(value + 1, NULL, 10);
        file->type =
            element_type((kind == 'f' && size <= 4) || (kind == 'c' && size == 8), kind == 'c');
        return true;
    }
    return false;
}

// Returns the number of dimensions, or -1.
static int parse_shape(const char *value, double *sizes)
{
    int dimensions = 0;
    if (*value++ != '(')
        return -1;
    for (char *end;; dimensions++) {
        value += strspn(value, " ");
        if (!isdigit((unsigned char)*value))
            return *value == ')' ? dimensions : -1;
        sizes[dimensions % 2] = (double)strtoull(value, &end, 10);
        // Python 2 wrote long integers as 2L.
        value = end + strspn(end, "L ");
        value += *value == ',';
    }
}

static bool parse_header(const char *path, const char *header, int64_t file_bytes, MatrixFile *file,
                         Status *status)
{
    double sizes[2] = {0, 0};
    const char *type = value_of(header, "descr"), *order = value_of(header, "fortran_order");
    int dimensions = parse_shape(value_of(header, "shape"), sizes);
    file->by_columns = strncmp(order, "True", 4) == 0;
    if (!*type || dimensions < 0 || (!file->by_columns && strncmp(order, "False", 5) != 0))
        return status_fail(status, EXIT_INPUT,
                           "%s: the header lacks a valid descr, fortran_order "
                           "or shape; the file is damaged",
                           path);
    if (!parse_type(type, file))
        return status_fail(status, EXIT_INPUT,
                           "%s: the header's dtype %.*s is an object, structured or other type "
                           "that gridmul cannot multiply; save the array with astype(float)",
                           path, (int)strcspn(type, ",}") % 64, type);
    if (dimensions == 1) {
        sizes[1] = 1;
        file->is_vector = file->by_columns = true;
    } else if (dimensions != 2)
        return status_fail(status, EXIT_INPUT,
                           "%s: the header's shape has %d dimensions, and a "
                           "matrix has 2; reshape the array, as with reshape(-1, 1)",
                           path, dimensions);
    double promised = sizes[0] * sizes[1] * file->npy.size;
    if (promised > (double)(file_bytes - file->npy.data_offset) || sizes[0] > 0x1p50 ||
        sizes[1] > 0x1p50)
        return status_fail(
            status, EXIT_INPUT,
            "%s: the header's shape %.0f x %.0f needs %.0f bytes after byte %lld, "
            "but the file ends at byte %lld at the latest; it is truncated or damaged",
            path, sizes[0], sizes[1], promised, (long long)file->npy.data_offset,
            (long long)file_bytes);
    file->rows = (int64_t)sizes[0];
    file->cols = (int64_t)sizes[1];
    return true;
}

// Returns the header's length, or 0.
static size_t read_preamble(Source *source, Status *status)
{
    const char *path = source->path;
    unsigned char start[MAGIC_BYTES + 2] = {0}, bytes[4] = {0};
    if (source_read(source, start, sizeof start, status) != sizeof start ||
        memcmp(start, NPY_MAGIC, MAGIC_BYTES) != 0)
        return status_fail(status, EXIT_INPUT,
                           "%s: byte 0 does not start a NumPy header; write "
                           "the file with numpy.save",
                           path);
    int version = start[MAGIC_BYTES];
    if (version < 1 || version > 3)
        return status_fail(status, EXIT_INPUT,
                           "%s: the header has format version %d, and gridmul "
                           "reads 1 to 3",
                           path, version);
    size_t length = 0;
    for (int64_t i = source_read(source, bytes, version == 1 ? 2 : 4, status); i > 0; i--)
        length = length << 8 | bytes[i - 1];
    if (length == 0 || length > LONGEST_HEADER)
        return status_fail(status, EXIT_INPUT,
                           "%s: byte 8 gives a header of %zu bytes, and the "
                           "limit is 1 MiB; the file is damaged",
                           path, length);
    return length;
}

bool npy_probe(MatrixFile *file, Status *status)
{
    Source source;
    if (!source_open(&source, file->path, file->name[0] ? file->name : NULL, status))
        return false;
    size_t length = read_preamble(&source, status);
    char *header = allocate(length + 1, 1);
    file->format = FORMAT_NPY;
    if (length > 0 && source_read(&source, header, (int64_t)length, status) != (int64_t)length)
        status_set(status, EXIT_INPUT,
                   "%s: the file ends at byte %lld, inside its header; it is truncated", file->path,
                   (long long)source.position);
    file->npy.data_offset = source.position;
    if (status->code == 0)
        parse_header(file->path, header, source.most_bytes, file, status);
    free(header);
    source_close(&source);
    return status->code == 0;
}

void npy_write_header(FILE *out, ElementType type, int64_t rows, int64_t cols)
{
    enum { LENGTH = NPY_WRITTEN_HEADER_BYTES - MAGIC_BYTES - 4 };
    char header[LENGTH];
    snprintf(header, sizeof header,
             "{'descr': '%c%c%d', 'fortran_order': True, 'shape': (%lld, %lld), }", NATIVE_ORDER,
             ELEMENTS[type].reals == 2 ? 'c' : 'f', (int)ELEMENTS[type].size, (long long)rows,
             (long long)cols);
    fprintf(out, "%s%c%c%c%c%-*s\n", NPY_MAGIC, 1, 0, LENGTH, 0, LENGTH - 1, header);
}
