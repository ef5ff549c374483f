#include "comm/api/operands.h"

#include <ctype.h>
#include <string.h>

static ElementType type_of(const Call *call)
{
    return call->gemm.of[OPERAND_C].view.type;
}

bool take_output(Call *call, const char *name)
{
    const Arguments *given = call->arguments;
    call->gemm.alpha = 1;
    return arguments_matrix(call->context, given->grid_of_c, name, 'N', given->c, true,
                            &call->gemm.of[OPERAND_C]);
}

bool take_scalar(Call *call, const char *name, const void *given, bool is_real, Scalar *value)
{
    if (!given)
        return status_fail(&call->context->status, EXIT_INPUT, "%s is NULL", name);
    *value = element_load(
        is_real ? element_type(ELEMENTS[type_of(call)].single, false) : type_of(call), given);
    return true;
}

bool take_input(Call *call, Operand operand, const char *name, char op, const gridmul_matrix *given)
{
    const Matrix *c = &call->gemm.of[OPERAND_C];
    bool is_read = call->gemm.alpha != 0 && matrix_rows(c) > 0 && matrix_cols(c) > 0;
    call->demands.inputs |= (unsigned)is_read << operand;
    if (!arguments_matrix(call->context, call->arguments->grid_of_a, name, op, given, is_read,
                          &call->gemm.of[operand]))
        return false;
    return (ElementType)given->type == type_of(call) ||
           status_fail(&call->context->status, EXIT_INPUT,
                       "the matrices must have one type, but %s is %s and the output %s", name,
                       ELEMENTS[given->type].name, ELEMENTS[type_of(call)].name);
}

bool take_written(Call *call, Operand operand, const char *name, const gridmul_matrix *given,
                  int64_t rows, int64_t cols)
{
    if (!take_input(call, operand, name, 'N', given))
        return false;
    call->demands.inputs &= ~(1U << operand);
    call->demands.outputs |= 1U << operand;
    return (given->rows == rows && given->cols == cols) ||
           status_fail(&call->context->status, EXIT_INPUT,
                       "%s is %lld x %lld; expected %lld x %lld", name, (long long)given->rows,
                       (long long)given->cols, (long long)rows, (long long)cols);
}

bool take_vector(Call *call, const char *name, const void *given, int64_t length)
{
    return given || length == 0 || call->arguments->adapter || call->arguments->purpose != TO_RUN ||
           status_fail(&call->context->status, EXIT_INPUT, "%s is NULL", name);
}

bool take_adjoint(Call *call)
{
    return take_letter(call, "trans", call->arguments->transa,
                       ELEMENTS[type_of(call)].reals == 2 ? "NC" : "NTC", &call->arguments->transa);
}

bool take_letter(Call *call, const char *name, char given, const char *letters, char *letter)
{
    *letter = (char)toupper((unsigned char)given);
    call->key = call->key << 8 | (unsigned char)*letter;
    return (*letter && strchr(letters, *letter)) ||
           status_fail(&call->context->status, EXIT_INPUT,
                       "%s has character code %d; expected one of the letters %s", name, given,
                       letters);
}

bool take_triangle(Call *call, const char *name, Form form, Matrix *matrix)
{
    char uplo, diag = 'N';
    if (!take_letter(call, "uplo", call->arguments->uplo, "LU", &uplo) ||
        (form == FORM_UNIT && !take_letter(call, "diag", call->arguments->diag, "NU", &diag)))
        return false;
    *matrix = matrix_as(matrix, form == FORM_UNIT && diag == 'N' ? FORM_PLAIN : form,
                        (uplo == 'L') != matrix->transposed ? LOWER : UPPER);
    return matrix_rows(matrix) == matrix_cols(matrix) ||
           status_fail(&call->context->status, EXIT_INPUT, "%s must be square, but is %lld x %lld",
                       name, (long long)matrix_rows(matrix), (long long)matrix_cols(matrix));
}

bool check_shapes(Call *call, const char *product, const char *output)
{
    const Matrix *of = call->gemm.of;
    long long rows[OPERANDS], cols[OPERANDS];
    for (int operand = 0; operand < OPERANDS; operand++) {
        rows[operand] = matrix_rows(&of[operand]);
        cols[operand] = matrix_cols(&of[operand]);
    }
    return (rows[OPERAND_A] == rows[OPERAND_C] && cols[OPERAND_B] == cols[OPERAND_C] &&
            cols[OPERAND_A] == rows[OPERAND_B]) ||
           status_fail(
               &call->context->status, EXIT_INPUT,
               "shapes do not conform: %s is %lld x %lld times %lld x %lld, and %s is %lld x %lld",
               product, rows[OPERAND_A], cols[OPERAND_A], rows[OPERAND_B], cols[OPERAND_B], output,
               rows[OPERAND_C], cols[OPERAND_C]);
}

bool take_sided(Call *call, Form form, char op)
{
    char side;
    if (!take_letter(call, "side", call->arguments->side, "LR", &side))
        return false;
    Operand operand = side == 'L' ? OPERAND_A : OPERAND_B;
    call->gemm.of[OPERAND_B - operand] = call->gemm.of[OPERAND_C];
    return take_input(call, operand, "A", op, call->arguments->a) &&
           take_triangle(call, "A", form, &call->gemm.of[operand]) &&
           (form == FORM_UNIT ||
            take_input(call, OPERAND_B - operand, "B", 'N', call->arguments->b)) &&
           check_shapes(call, side == 'L' ? "A B" : "B A", form == FORM_UNIT ? "B" : "C");
}

bool note_info(Call *call, int64_t info, const char *what, const char *why)
{
    call->context->info = info;
    return info == 0 ||
           status_fail(&call->context->status, GRIDMUL_BREAKDOWN,
                       "%s: column %lld, counted from 0, %s", what, (long long)info - 1, why);
}
