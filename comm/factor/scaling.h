// The size of a matrix's entries, and changes to it. All run on the executor in
// comm/summa/executor.h.
#ifndef COMM_FACTOR_SCALING_H
#define COMM_FACTOR_SCALING_H

#include "comm/summa/executor.h"

// Every rank gets the largest real or imaginary part of the stored entries, or NaN if one is NaN.
void find_largest(Executor *executor, const Matrix *matrix, double *largest);
// The same for each column of a column-major matrix; and the real parts on its diagonal.
void find_largest_by_column(Executor *executor, const Matrix *matrix, double *largest);
void find_diagonal(Executor *executor, const Matrix *matrix, double *diagonal);
// The Frobenius norm of a column-major matrix with entries of moderate size. Those whose squares
// would underflow count as 0, and those whose squares would overflow as inf.
void find_norm(Executor *executor, const Matrix *matrix, double *norm);
// Multiplies a matrix by a power of 2, if that is needed to keep sums of its entries clear of
// overflow and its rounding errors clear of underflow. Returns the factor.
double scale_into_range(Executor *executor, const Matrix *matrix);
// Multiplies each column of a column-major matrix by its entry of `factors`, which every rank has.
void scale_columns(Executor *executor, const Matrix *matrix, const double *factors);

#endif
