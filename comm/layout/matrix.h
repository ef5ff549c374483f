// A distributed matrix, as one rank holds it. No MPI.
#ifndef COMM_LAYOUT_MATRIX_H
#define COMM_LAYOUT_MATRIX_H

#include "comm/layout/layout.h"
#include "kernels/matrix/arena.h"
#include "kernels/matrix/triangle.h"

// What a matrix that is stored as a triangle means.
typedef enum {
    FORM_PLAIN, // zeros outside the triangle
    FORM_UNIT,  // the same, with ones on the diagonal, which is not stored
    FORM_SYMMETRIC,
    FORM_HERMITIAN, // the imaginary parts on the diagonal count as 0
    FORM_IDENTITY   // nothing is stored
} Form;

typedef struct {
    Layout layout;
    Part part;       // this rank's rows and columns
    View view;       // their values
    bool transposed; // the view's rows are contiguous, and not its columns
    Form form;
    Triangle triangle; // includes the diagonal, even in a form that does not store it
    // Maps a world rank to its rank in the layout, or to -1. It is NULL when the two are the same.
    const int *ranks;
} Matrix;

static inline int64_t matrix_rows(const Matrix *matrix)
{
    return matrix->layout.rows.extent;
}

static inline int64_t matrix_cols(const Matrix *matrix)
{
    return matrix->layout.cols.extent;
}

static inline Mask matrix_mask(const Matrix *matrix)
{
    return (Mask){matrix->triangle, matrix->part};
}

static inline bool matrix_is_mirrored(const Matrix *matrix)
{
    return matrix->form == FORM_SYMMETRIC || matrix->form == FORM_HERMITIAN;
}

// The entries that are read from memory.
Triangle matrix_stored(const Matrix *matrix);
// Returns the rows and columns that `rank` of the world holds, which may be none.
Part matrix_part(const Matrix *matrix, int rank);
// The same storage, taken in another form. `side` is UPPER, LOWER or WHOLE.
Matrix matrix_as(const Matrix *matrix, Form form, int64_t side);
// A matrix in an upper triangle becomes its transpose.
Matrix matrix_as_lower(const Matrix *matrix);
Matrix matrix_adjoint(const Matrix *matrix);
// Returns a view of the strict triangle that a symmetric or Hermitian matrix does not store.
Matrix matrix_mirror(const Matrix *matrix);

// Returns the bytes that a part takes when its columns are padded as view_padded pads them.
int64_t part_bytes(Part part, ElementType type);
// A matrix in the top left corner of a column-major view.
Matrix matrix_in(View memory, Layout layout, int rank);
// A column-major matrix with memory from the arena.
Matrix matrix_new(ElementType type, Layout layout, int rank, Arena *arena);
// The same, with the type, storage order and conjugation of `like`.
Matrix matrix_like(const Matrix *like, Layout layout, int rank, Arena *arena);
// The identity stores no entries, so it needs no arena.
Matrix matrix_identity(ElementType type, int64_t size, int rank, int ranks);
Matrix matrix_transposed(const Matrix *matrix);
// The sub-matrix in these ranges of global indices.
Matrix matrix_block(const Matrix *matrix, int rank, Range rows, Range cols);

#endif
