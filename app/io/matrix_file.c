#include "app/io/matrix_file.h"

#include <errno.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "app/io/hdf5_file.h"
#include "app/io/mtx.h"
#include "app/io/npy.h"
#include "app/io/source.h"
#include "instrument/base/output_file.h"
#include "instrument/base/text.h"

static const struct {
    const char *start, *cure;
} OTHER_FORMATS[] = {
    {"BZh", "is compressed with bzip2; unpack it with bunzip2"},
    {"\xfd"
     "7zXZ",
     "is compressed with xz; unpack it with unxz"},
    {"\x28\xb5\x2f\xfd", "is compressed with zstd; unpack it with unzstd"},
    {"\x1f\x8b", "is compressed twice; unpack it with gunzip"},
    {"PK\x03\x04", "is a gzipped archive; unpack it with gunzip"},
    {"\x89HDF", "is an HDF5 file that is damaged, or is gzipped and needs gunzip"},
    {"MATLAB", "is a MATLAB file from before v7.3, or is gzipped; write it with save -v7.3"},
    {"CDF\x01", "is classic netCDF; convert it with nccopy -k nc4"},
    {"CDF\x02", "is classic netCDF; convert it with nccopy -k nc4"},
    {"CDF\x05", "is classic netCDF; convert it with nccopy -k nc4"},
    {"\x0e\x03\x13\x01", "is HDF4; convert it with h4toh5"},
    {"# Created by Octave", "is Octave's text format; write it with save -hdf5"},
    {"Octave-1-", "is Octave's binary format; write it with save -hdf5"},
    {"PAR1", "is a Parquet table; convert it with numpy.save(NEW, pandas.read_parquet(OLD))"},
    {"\x80\x04", "is a Python pickle; load it, and write the array with numpy.save"},
    {"\x80\x05", "is a Python pickle; load it, and write the array with numpy.save"},
    {"version https://git-lfs", "is a Git LFS pointer; fetch the file with git lfs pull"},
};

static void split_at(MatrixFile *file, const char *place, size_t length)
{
    snprintf(file->path, sizeof file->path, "%.*s", (int)length, place);
    snprintf(file->name, sizeof file->name, "%s", place + length + (place[length] == ':'));
}

// Paths and names may hold colons too, so the longest path that exists wins.
void matrix_file_locate(const char *place, MatrixFile *file)
{
    for (size_t length = strlen(place); length > 0; length--)
        if (place[length] == ':' || place[length] == '\0') {
            split_at(file, place, length);
            if (access(file->path, F_OK) == 0)
                return;
        }
    split_at(file, place, strlen(place));
}

typedef struct {
    const char *wanted, *suffix; // that stored names have and users leave out
    char match[PATH_MAX], listing[400];
    int count, matches;
} Choice;

static void consider_name(const char *name, void *context)
{
    Choice *choice = context;
    if (!text_ends_with(name, choice->suffix))
        return;
    size_t length = strlen(name) - strlen(choice->suffix);
    text_append(choice->listing, sizeof choice->listing, "%s%.*s", choice->count++ ? ", " : "",
                (int)length, name);
    // As in NumPy, a member's whole name beats one that lacks only the suffix.
    bool settled = choice->wanted[0] && strcmp(choice->match, choice->wanted) == 0;
    if (!choice->wanted[0] || strcmp(name, choice->wanted) == 0 ||
        (!settled && strlen(choice->wanted) == length &&
         strncmp(name, choice->wanted, length) == 0)) {
        choice->matches++;
        snprintf(choice->match, sizeof choice->match, "%s", name);
    }
}

// Sets the name to the stored one.
static bool choose_array(MatrixFile *file, bool in_archive, Status *status)
{
    Choice choice = {.wanted = file->name + strspn(file->name, "/"),
                     .suffix = in_archive ? ".npy" : ""};
    if (!(in_archive ? source_list_members(file->path, consider_name, &choice, status)
                     : hdf5_list(file, consider_name, &choice, status)))
        return false;
    if (choice.count == 0)
        return status_fail(status, EXIT_INPUT, "%s holds no array; %s", file->path,
                           in_archive ? "unpack it, or write the matrix with numpy.savez"
                                      : "write the matrix as a dataset of numbers");
    if (in_archive && strstr(choice.listing, "format, shape, data"))
        return status_fail(status, EXIT_INPUT,
                           "%s holds a SciPy sparse matrix; write it with scipy.io.mmwrite",
                           file->path);
    if (choice.matches == 0 || (choice.matches > 1 && !choice.wanted[0]))
        return status_fail(status, EXIT_INPUT,
                           "%.2000s has %s%.200s; name one as FILE:NAME, of: %s", file->path,
                           choice.wanted[0] ? "no array called " : "several arrays", choice.wanted,
                           choice.listing);
    memcpy(file->name, choice.match, sizeof file->name);
    return true;
}

static bool probe_contents(MatrixFile *file, Status *status)
{
    enum { TAR_MAGIC_AT = 257 };
    char start[TAR_MAGIC_AT + 8] = "";
    Source source;
    if (!source_open(&source, file->path, NULL, status))
        return false;
    bool plain = !source.compressed,
         readable = source_read(&source, start, sizeof start, status) >= 0;
    source_close(&source);
    if (!readable)
        return false;
    if (plain && (memcmp(start, "PK\x03\x04", 4) == 0 || memcmp(start, "PK\x05\x06", 4) == 0))
        return choose_array(file, true, status) && npy_probe(file, status);
    if (memcmp(start, NPY_MAGIC, strlen(NPY_MAGIC)) != 0 && hdf5_recognises(file->path))
        return (hdf5_holds(file) || choose_array(file, false, status)) && hdf5_probe(file, status);
    for (int i = 0; i < COUNT_OF(OTHER_FORMATS); i++)
        if (memcmp(start, OTHER_FORMATS[i].start, strlen(OTHER_FORMATS[i].start)) == 0)
            return status_fail(status, EXIT_INPUT, "%s %s", file->path, OTHER_FORMATS[i].cure);
    if (memcmp(start + TAR_MAGIC_AT, "ustar", 5) == 0)
        return status_fail(status, EXIT_INPUT, "%s is a tar archive; unpack it with tar xf",
                           file->path);
    if (file->name[0])
        return status_fail(status, EXIT_INPUT,
                           "%.2000s holds one matrix, without a name; leave out :%.200s",
                           file->path, file->name);
    if (start[0] == NPY_MAGIC[0] || (text_ends_with(file->path, ".npy") && start[0] != '%'))
        return npy_probe(file, status);
    return mtx_probe(file, status);
}

bool matrix_file_probe(const char *place, MatrixFile *file, Status *status)
{
    struct stat facts;
    *file = (MatrixFile){0};
    matrix_file_locate(place, file);
    const char *path = file->path;
    if (stat(path, &facts) != 0 || access(path, R_OK) != 0)
        return status_fail(status, EXIT_INPUT, "cannot open %s: %s; %s", path, strerror(errno),
                           path[0] == '~'
                               ? "write the home folder out, since ~ is not expanded here"
                               : "check the path, which is relative to the working directory");
    if (!S_ISREG(facts.st_mode) || facts.st_size == 0)
        return status_fail(status, EXIT_INPUT, "%s is %s; name a .npy, .npz, .mtx or HDF5 file",
                           path, S_ISREG(facts.st_mode) ? "empty" : "not a regular file");
    return probe_contents(file, status);
}

void matrix_file_turn(MatrixFile *file)
{
    int64_t rows = file->rows;
    file->rows = file->cols;
    file->cols = rows;
    file->by_columns = !file->by_columns;
}

bool matrix_file_read(const MatrixFile *file, const Matrix *matrix, int threads, Status *status)
{
    if (file->format == FORMAT_HDF5)
        return hdf5_read(file, matrix, status);
    return (file->format == FORMAT_NPY ? npy_read : mtx_read)(file, matrix, threads, status);
}

void matrix_file_destination(const char *place, MatrixFile *file)
{
    *file = (MatrixFile){0};
    split_at(file, place, strlen(place));
    if (text_ends_with(place, ".npy") || text_ends_with(place, ".mtx"))
        file->format = text_ends_with(place, ".npy") ? FORMAT_NPY : FORMAT_MTX;
    for (size_t length = strlen(place); length > 0 && file->format == FORMAT_NONE; length--)
        if (place[length] == ':' || place[length] == '\0') {
            split_at(file, place, length);
            if (text_ends_with(file->path, ".h5") || text_ends_with(file->path, ".hdf5"))
                file->format = FORMAT_HDF5;
        }
    if (file->format == FORMAT_NONE)
        split_at(file, place, strlen(place));
    if (file->format == FORMAT_HDF5 && !file->name[0])
        snprintf(file->name, sizeof file->name, "c");
}

bool matrix_file_check_destination(const MatrixFile *file, const char *key, Status *status)
{
    if (file->format == FORMAT_NONE)
        return status_fail(status, EXIT_INPUT,
                           "%s: %.2000s must end in .npy or .mtx, or in .h5 or .h5:NAME", key,
                           file->path);
    return file->format != FORMAT_HDF5 || hdf5_check_destination(file, status);
}

bool matrix_file_write(const char *place, View whole, Status *status)
{
    MatrixFile file;
    matrix_file_destination(place, &file);
    if (file.format == FORMAT_HDF5)
        return hdf5_write(&file, whole, status);
    return output_file_write(place, file.format == FORMAT_NPY ? npy_write : mtx_write, &whole,
                             status);
}
