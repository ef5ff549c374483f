#include "comm/summa/terms.h"

#include "comm/ranks/collectives.h"

Terms terms_filled(Wide *memory, Range range, int parts, Wide value)
{
    for (int64_t i = 0; i < range_length(range) * parts; i++)
        memory[i] = value;
    return (Terms){memory, range, parts};
}

void terms_add_product(const Verifier *verifier, const Matrix *matrix, Scalar weight, Terms x,
                       Terms y, bool unsigned_values)
{
    Form form = matrix->form;
    Triangle stored =
        form == FORM_HERMITIAN ? triangle_strict(matrix->triangle) : matrix_stored(matrix);
    Matvec matvec = {matrix->view, matrix->part, weight, x, y, unsigned_values, stored};
    matvec_add(&matvec, verifier->threads);
    if (form != FORM_PLAIN && form != FORM_SYMMETRIC)
        matvec_add_diagonal(&matvec, form != FORM_HERMITIAN);
    if (matrix_is_mirrored(matrix)) {
        Matrix mirror = matrix_mirror(matrix);
        terms_add_product(verifier, &mirror, weight, x, y, unsigned_values);
    }
}

void terms_sum(const Verifier *verifier, Terms terms)
{
    all_reduce(terms.entries, range_length(terms.range) * terms.parts, MPI_LONG_DOUBLE, MPI_SUM,
               verifier->world->comm);
}
