#include "app/io/mtx.h"

#include "app/io/mtx_syntax.h"
#include "app/io/number_lines.h"
#include "comm/task/toolkit.h"

enum { ENTRIES_AHEAD = 16, LISTED = 1, MIRRORED = 2, ORIGINS_IN_A_BYTE = 4 };

// The entries that have been read so far.
typedef struct {
    Mtx mtx;
    const Matrix *matrix;
    int64_t found;
    int64_t first_col, end_col; // the local columns that this thread stores
    // An array's next entry, and the parts of it that are known.
    int64_t row, col;
    int part;
    double parts[2];
    // With a symmetry, two bits for each local entry: it was listed, and its mirror image was.
    Buffer origins;
} Entries;

bool mtx_probe(MatrixFile *file, Status *status)
{
    Mtx mtx = {0};
    if (!text_reader_open(&mtx.reader, file->path, status))
        return false;
    if (mtx_read_header(&mtx) && 2 * mtx.entries > (double)mtx.reader.source.most_bytes)
        mtx_refuse(&mtx,
                   "the header promises %.0f entries, but the file has at most %lld bytes; it is "
                   "cut short or damaged",
                   mtx.entries, (long long)mtx.reader.source.most_bytes);
    file->format = FORMAT_MTX;
    file->rows = mtx.rows;
    file->cols = mtx.cols;
    file->type = mtx.values == 2 ? COMPLEX128 : FLOAT64;
    text_reader_close(&mtx.reader);
    return status->code == 0;
}

// The local index of `global`, or -1 if it is another rank's.
static int64_t local_index(const Axis *axis, int64_t global)
{
    if (axis->owners == 1)
        return global < axis->offset + axis->extent ? global - axis->offset : -1;
    return axis_owner(*axis, global) == axis->me ? axis_count_below(*axis, global) : -1;
}

// NULL for an entry of another rank or thread.
SPECIALISED char *place_of(const Entries *entries, int64_t row, int64_t col)
{
    const Matrix *matrix = entries->matrix;
    col = local_index(&matrix->part.cols, col);
    if (col < entries->first_col || col >= entries->end_col)
        return NULL;
    row = local_index(&matrix->part.rows, row);
    return row < 0 ? NULL : view_at(matrix->view, row, col);
}

// Columns start on a byte, since threads share them out.
static int64_t origin_column_bytes(const Matrix *matrix)
{
    return ceil_div(matrix->view.rows, ORIGINS_IN_A_BYTE);
}

static void note_origin(const Entries *entries, int64_t row, int64_t col, int origin)
{
    const Matrix *matrix = entries->matrix;
    row = local_index(&matrix->part.rows, row);
    entries->origins.data[local_index(&matrix->part.cols, col) * origin_column_bytes(matrix) +
                          row / ORIGINS_IN_A_BYTE] |=
        (char)(origin << 2 * ((uint64_t)row % ORIGINS_IN_A_BYTE));
}

// The mirror image would be added to an entry that the file lists too.
static void refuse_both_triangles(const Entries *entries)
{
    const Matrix *matrix = entries->matrix;
    for (int64_t index = 0; index < entries->origins.bytes; index++) {
        unsigned byte = (unsigned char)entries->origins.data[index], both = byte & byte >> 1 & 0x55;
        if (!both)
            continue;
        int64_t local_row =
            index % origin_column_bytes(matrix) * ORIGINS_IN_A_BYTE + __builtin_ctz(both) / 2;
        long long row = axis_global(matrix->part.rows, local_row) + 1;
        long long col = axis_global(matrix->part.cols, index / origin_column_bytes(matrix)) + 1;
        status_set(entries->mtx.reader.status, EXIT_INPUT,
                   "%s lists both (%lld,%lld) and (%lld,%lld), but its banner names a symmetry, "
                   "which supplies one from the other; keep one triangle, or write general there",
                   entries->mtx.reader.path, row, col, col, row);
        return;
    }
}

SPECIALISED void store(const Entries *entries, int64_t row, int64_t col, Scalar value, int origin)
{
    const Matrix *matrix = entries->matrix;
    char *place = place_of(entries, row, col);
    if (!place)
        return;
    if (entries->origins.data && value != 0)
        note_origin(entries, row, col, origin);
    // A coordinate file may list an entry more than once, and means the sum.
    if (entries->mtx.coordinate)
        value += element_load(matrix->view.type, place);
    element_store(matrix->view.type, place, value);
}

SPECIALISED void add_entry(Entries *entries, int64_t row, int64_t col, Scalar value)
{
    Symmetry symmetry = entries->mtx.symmetry;
    entries->found++;
    store(entries, row, col, value, LISTED);
    if (symmetry == GENERAL || row == col)
        return;
    if (symmetry == SKEW_SYMMETRIC)
        value = -value;
    int64_t mirror_row = col, mirror_col = row;
    store(entries, mirror_row, mirror_col, symmetry == HERMITIAN ? conj(value) : value, MIRRORED);
}

// `numbers` are the row, the column and the value's parts.
SPECIALISED void add_coordinate_entry(Entries *entries, const double *numbers)
{
    int values = entries->mtx.values;
    add_entry(entries, (int64_t)numbers[0] - 1, (int64_t)numbers[1] - 1,
              scalar_make(values > 0 ? numbers[2] : 1, values > 1 ? numbers[3] : 0));
}

static int64_t first_row(const Mtx *mtx, int64_t col)
{
    return mtx->symmetry == GENERAL ? 0 : col + (mtx->symmetry == SKEW_SYMMETRIC);
}

SPECIALISED void add_array_number(Entries *entries, double number)
{
    entries->parts[entries->part] = number;
    if (++entries->part < entries->mtx.values)
        return;
    add_entry(entries, entries->row, entries->col,
              scalar_make(entries->parts[0], entries->parts[1]));
    entries->part = 0;
    if (++entries->row == entries->mtx.rows)
        entries->row = first_row(&entries->mtx, ++entries->col);
}

static bool has_room(const Entries *entries)
{
    const Mtx *mtx = &entries->mtx;
    return (double)entries->found < mtx->entries ||
           mtx_refuse(mtx, "there are more than the %.0f entries that the header promises",
                      mtx->entries);
}

static bool read_coordinate_line(Entries *entries, const char *line)
{
    const Mtx *mtx = &entries->mtx;
    int64_t row = 0, col = 0;
    if (!has_room(entries) || !mtx_take_index(mtx, &line, 1, mtx->rows, "row index", &row) ||
        !mtx_take_index(mtx, &line, 1, mtx->cols, "column index", &col))
        return false;
    double numbers[4] = {(double)row, (double)col};
    for (int part = 0; part < mtx->values; part++)
        if (!mtx_take_number(mtx, &line, &numbers[2 + part]))
            return false;
    if (!mtx_line_ends(line))
        return mtx_refuse(mtx,
                          "expected %d numbers on the line, for the field that the banner "
                          "names, but there are more",
                          2 + mtx->values);
    add_coordinate_entry(entries, numbers);
    return true;
}

// Whether the first line holds a whole row, or the second that of a triangle.
static bool looks_like_a_row(const Entries *entries, int64_t found_before)
{
    const Mtx *mtx = &entries->mtx;
    int64_t on_line = entries->found - found_before;
    if (mtx->symmetry == GENERAL)
        return found_before == 0 && on_line == mtx->cols && mtx->cols > 1 && mtx->rows > 1;
    return found_before == 1 && on_line == 2 && mtx->entries > 3;
}

static bool read_array_line(Entries *entries, const char *line)
{
    int64_t before = entries->found;
    for (double number; !mtx_line_ends(line); add_array_number(entries, number))
        if (!has_room(entries) || !mtx_take_number(&entries->mtx, &line, &number))
            return false;
    return !looks_like_a_row(entries, before) ||
           mtx_refuse(&entries->mtx,
                      "this line holds a row of the matrix, but an array file lists its entries "
                      "column after column; write one entry on each line, in that order");
}

static bool are_sound(const Entries *entries, const NumberLines *parsed, int per_entry)
{
    const Mtx *mtx = &entries->mtx;
    for (const NumberRun *run = parsed->runs;
         mtx->coordinate && run < parsed->runs + MOST_PARSING_THREADS; run++)
        for (int64_t i = 0; i < run->count; i += per_entry)
            if (!mtx_is_index(run->numbers[i], 1, mtx->rows) ||
                !mtx_is_index(run->numbers[i + 1], 1, mtx->cols))
                return false;
    return (double)(entries->part + parsed->count) <=
           (mtx->entries - (double)entries->found) * per_entry;
}

typedef struct {
    const Entries *entries;
    const NumberLines *parsed;
} Scatter;

// Entries come in any order, so storing them waits for memory. Each thread stores those in its own
// columns, which keeps the order of the sums.
static void scatter_share(void *context, int thread, int threads)
{
    const Scatter *job = context;
    Entries mine = *job->entries;
    int64_t per_entry = 2 + mine.mtx.values;
    mine.first_col = split_start(mine.matrix->view.cols, threads, thread);
    mine.end_col = split_start(mine.matrix->view.cols, threads, thread + 1);
    for (const NumberRun *run = job->parsed->runs; run < job->parsed->runs + MOST_PARSING_THREADS;
         run++)
        for (int64_t i = 0; i < run->count; i += per_entry) {
            const double *later =
                &run->numbers[min64(i + ENTRIES_AHEAD * per_entry, run->count - per_entry)];
            __builtin_prefetch(place_of(&mine, (int64_t)later[0] - 1, (int64_t)later[1] - 1), 1);
            add_coordinate_entry(&mine, &run->numbers[i]);
        }
}

// Takes all the lines that the reader holds, unless something in them needs a closer look.
static void read_plain_lines(Entries *entries, NumberLines *parsed, int threads)
{
    Mtx *mtx = &entries->mtx;
    int per_entry = mtx->values + 2 * mtx->coordinate;
    int64_t length;
    const char *text = text_reader_peek(&mtx->reader, &length);
    if (!number_lines_parse(parsed, text, length, mtx->coordinate ? per_entry : 0, threads) ||
        !are_sound(entries, parsed, per_entry))
        return;
    if (mtx->coordinate) {
        team_run("store", team_size_for(length, threads), scatter_share,
                 &(Scatter){entries, parsed});
        entries->found += parsed->count / per_entry;
    } else {
        for (const NumberRun *run = parsed->runs; run < parsed->runs + MOST_PARSING_THREADS; run++)
            for (int64_t i = 0; i < run->count; i++)
                add_array_number(entries, run->numbers[i]);
    }
    text_reader_skip(&mtx->reader, length, parsed->lines);
}

static void read_entries(Entries *entries, int threads)
{
    Mtx *mtx = &entries->mtx;
    NumberLines parsed = {0};
    int64_t tried_at = 0;
    entries->row = first_row(mtx, 0);
    for (const char *line; (line = mtx_next_line(mtx));) {
        if (!(mtx->coordinate ? read_coordinate_line : read_array_line)(entries, line))
            break;
        if (entries->found < 2)
            continue;
        // One try for each refill of the reader keeps the time linear.
        if (tried_at != mtx->reader.source.position)
            read_plain_lines(entries, &parsed, threads);
        tried_at = mtx->reader.source.position;
    }
    number_lines_free(&parsed);
    if (mtx->reader.status->code == 0 && (double)entries->found < mtx->entries)
        mtx_refuse(mtx, "the file ends after %lld of %.0f entries; it is cut short",
                   (long long)entries->found, mtx->entries);
}

bool mtx_read(const MatrixFile *file, const Matrix *matrix, int threads, Status *status)
{
    Entries entries = {.matrix = matrix, .end_col = matrix->view.cols};
    Mtx *mtx = &entries.mtx;
    if (!text_reader_open(&mtx->reader, file->path, status))
        return false;
    if (mtx_read_header(mtx)) {
        if (mtx->rows != file->rows || mtx->cols != file->cols)
            mtx_refuse(mtx, "the sizes are not those that rank 0 read; the file has changed");
        else if (mtx->coordinate && mtx->symmetry != GENERAL &&
                 !buffer_allocate(&entries.origins,
                                  origin_column_bytes(matrix) * matrix->view.cols))
            status_set(status, EXIT_MACHINE, "out of memory for reading %s", file->path);
        else
            read_entries(&entries, threads);
    }
    refuse_both_triangles(&entries);
    buffer_free(&entries.origins);
    text_reader_close(&mtx->reader);
    return status->code == 0;
}

void mtx_write(FILE *out, const void *contents)
{
    const View *view = contents;
    bool is_complex = ELEMENTS[view->type].reals == 2;
    fprintf(out, "%%%%MatrixMarket matrix array %s general\n%lld %lld\n",
            is_complex ? "complex" : "real", (long long)view->rows, (long long)view->cols);
    for (int64_t col = 0; col < view->cols && view->rows > 0 && !ferror(out); col++)
        for (int64_t row = 0; row < view->rows; row++) {
            // Seventeen digits read back as the same double.
            Scalar value = element_load(view->type, view_at(*view, row, col));
            if (is_complex)
                fprintf(out, "%.17g %.17g\n", creal(value), cimag(value));
            else
                fprintf(out, "%.17g\n", creal(value));
        }
}
