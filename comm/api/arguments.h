// Checks the caller's arguments, and puts them in the engine's terms. All of it is local, and fails
// the context's status.
#ifndef COMM_API_ARGUMENTS_H
#define COMM_API_ARGUMENTS_H

#include "comm/api/context.h"

// The array that the matrix is the last corner of, as it is stored. It does not look at the data.
bool arguments_array(gridmul_context *context, const char *name, const gridmul_matrix *matrix,
                     Distribution *array);
// `is_read` is false when the data may be missing.
bool arguments_matrix(gridmul_context *context, const char *name, const gridmul_matrix *matrix,
                      bool is_read, Distributed *result);
bool arguments_call(gridmul_context *context, char transa, char transb, const void *alpha,
                    const gridmul_matrix *a, const gridmul_matrix *b, const void *beta,
                    const gridmul_matrix *c, Call *call);

// Keys of what must be the same on every rank. A plan does not depend on the scalars.
uint64_t arguments_matrix_key(uint64_t key, const Distributed *matrix);
uint64_t arguments_plan_key(const gridmul_context *context, const Call *call);
uint64_t arguments_call_key(const gridmul_context *context, const Call *call);

#endif
