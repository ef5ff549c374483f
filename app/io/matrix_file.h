// Matrices in files. A file's contents decide its format, not its name.
#ifndef APP_IO_MATRIX_FILE_H
#define APP_IO_MATRIX_FILE_H

#include "app/io/matrix_format.h"

// A place is FILE or FILE:NAME. Sets the file's path and name, and nothing else.
void matrix_file_locate(const char *place, MatrixFile *file);
// Reads the header, and checks that the file is long enough for what it promises.
bool matrix_file_probe(const char *place, MatrixFile *file, Status *status);
// Turns a vector from a column into a row, or back.
void matrix_file_turn(MatrixFile *file);
// Reads the entries that belong to `matrix`, which starts as zeros.
bool matrix_file_read(const MatrixFile *file, const Matrix *matrix, int threads, Status *status);

// Sets the path, name and format that a place for a result asks for.
void matrix_file_destination(const char *place, MatrixFile *file);
// Fails if this build cannot write that, or would lose what the file holds. `key` starts a message.
bool matrix_file_check_destination(const MatrixFile *file, const char *key, Status *status);
bool matrix_file_write(const char *place, View whole, Status *status);

#endif
