// Matrices in NumPy and Matrix Market files. A file's contents decide its format, not its name.
#ifndef APP_IO_MATRIX_FILE_H
#define APP_IO_MATRIX_FILE_H

#include "comm/layout/matrix.h"
#include "instrument/base/status.h"

typedef enum { FORMAT_NONE, FORMAT_NPY, FORMAT_MTX } FileFormat;

// What a header says. Plain data, which rank 0 broadcasts.
typedef struct {
    FileFormat format;
    int64_t rows, cols;
    ElementType type; // the narrowest that holds the values
    struct {
        char kind; // b, i, u, f or c
        int size;
        bool swapped, by_columns;
        int64_t data_offset;
    } npy;
} MatrixFile;

// Reads the header, and checks that the file is long enough for what it promises.
bool matrix_file_probe(const char *path, MatrixFile *file, Status *status);
// Reads the entries that belong to `matrix`, which starts as zeros.
bool matrix_file_read(const char *path, const MatrixFile *file, const Matrix *matrix, int threads,
                      Status *status);
// The format that a name asks for.
FileFormat matrix_file_format(const char *path);
bool matrix_file_write(const char *path, View whole, Status *status);

#endif
