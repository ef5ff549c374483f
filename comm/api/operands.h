// The steps that the routines' checks share. Each is local, and fails the context's status for a
// bad argument.
#ifndef COMM_API_OPERANDS_H
#define COMM_API_OPERANDS_H

#include "comm/api/call.h"

// Takes the matrix that the call writes. It comes first, since it sets the call's type.
bool take_output(Call *call, const char *name);
// With `is_real`, the pointer is to one real number, whatever the call's type.
bool take_scalar(Call *call, const char *name, const void *given, bool is_real, Scalar *value);
// Takes op(given) as an operand. Its data may be missing when alpha is 0 or the output is empty.
bool take_input(Call *call, Operand operand, const char *name, char op,
                const gridmul_matrix *given);
// Takes a further matrix that the call writes, which must be `rows` x `cols`.
bool take_written(Call *call, Operand operand, const char *name, const gridmul_matrix *given,
                  int64_t rows, int64_t cols);
// An array of `length` entries that is whole on every rank.
bool take_vector(Call *call, const char *name, const void *given, int64_t length);
// Takes `trans` for a routine that applies a matrix or its adjoint.
bool take_adjoint(Call *call);
// Gives an option's letter in upper case.
bool take_letter(Call *call, const char *name, char given, const char *letters, char *letter);
// Makes a square matrix the triangle that `uplo` names of what is stored. For FORM_UNIT, `diag`
// says whether it is.
bool take_triangle(Call *call, const char *name, Form form, Matrix *matrix);
// A B must have the shape of C. `product` says what they are to the caller, as "op(A) op(B)".
bool check_shapes(Call *call, const char *product, const char *output);
// Takes `a` as a triangle on the side that `side` names. The other operand is `b`, or for a
// triangular A (FORM_UNIT) the output itself.
bool take_sided(Call *call, Form form, char op);

// For algorithms. Returns whether there was no breakdown. `info` is LAPACK's.
bool note_info(Call *call, int64_t info, const char *what, const char *why);

#endif
