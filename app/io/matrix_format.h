// What a matrix file's header says. Plain data, which rank 0 broadcasts.
#ifndef APP_IO_MATRIX_FORMAT_H
#define APP_IO_MATRIX_FORMAT_H

#include <limits.h>

#include "comm/task/toolkit.h"
#include "instrument/base/status.h"

typedef enum { FORMAT_NONE, FORMAT_NPY, FORMAT_MTX, FORMAT_HDF5 } FileFormat;

typedef struct {
    FileFormat format;
    char path[PATH_MAX];
    char name[PATH_MAX]; // of the array in an archive or an HDF5 file
    int64_t rows, cols;
    bool is_vector;   // it has one dimension, and can stand or lie; it starts as a column
    bool by_columns;  // the order of the stored values
    ElementType type; // the narrowest that holds the values
    struct {
        char kind; // b, i, u, f or c
        int size;
        bool swapped;
        int64_t data_offset;
    } npy;
} MatrixFile;

// Told the name of each array in a file.
typedef void (*NameVisitor)(const char *name, void *context);

#endif
