// An operation with its letters, and the shapes and work that follow from them. No MPI.
#ifndef APP_JOB_TASK_H
#define APP_JOB_TASK_H

#include "app/config/config.h"
#include "app/config/operation.h"
#include "comm/plan/grid.h"

// Plain data, which rank 0 can broadcast.
typedef struct {
    int64_t row; // of the table of operations
    Letters letters;
} Task;

// The result is m x n, and sums run over k. A matrix that the operation lacks has NO_SIZE.
enum { SIZE_M, SIZE_N, SIZE_K, SIZES, NO_SIZE = SIZES };

// A square matrix makes two sizes equal. In gemm, both are the same one.
typedef struct {
    int leader, follower;
} Tie;

static inline const MatrixOperation *task_operation(Task task)
{
    return &MATRIX_OPERATIONS[task.row];
}

Task task_of(const Config *config);
Tie task_tie(Task task);
// The size that counts the rows (0) or the columns (1) of op(operand). It is never a follower.
int task_size_of(Task task, Operand operand, int dimension);
// Whether matrix.size and sweep.size set this one. They leave a system's right-hand sides alone.
bool task_scales(Task task, int size);
// Whether the operand's rows go to the process columns, so that op(operand) lies as SUMMA needs it.
bool task_is_swapped(Task task, Operand operand);
// Of the operand as it is stored.
Layout task_layout(Task task, const Grid *grid, Operand operand);
// What the operation makes of a stored A or C: its triangle and form, and op() applied.
Matrix task_matrix(Task task, Operand operand, const Matrix *stored);
double task_flops(Task task, ElementType type, const Grid *grid);
// The flops in a rank's local products, when steps are `depth` deep. A solve's panels are not in
// it.
double task_rank_flops(Task task, ElementType type, const Grid *grid, int64_t depth, int rank);

#endif
