// The library's interface for the executable. A task is a value of matrix.operation with its
// letters and sizes, on matrices that the library may lay out as it likes. Planning one needs no
// ranks and no matrices.
#ifndef COMM_TASK_TASK_H
#define COMM_TASK_TASK_H

#include "comm/api/gridmul.h"
#include "comm/api/routines.h"
#include "comm/factor/residual.h"
#include "comm/plan/prediction.h"

// In the order of MATRIX_OPERATIONS.
#define MATRIX_OPERATION_NAMES "gemm|syrk|herk|symm|hemm|trmm|trsm|cholesky|lu"

typedef struct {
    const char *name;
    RoutineId result, factor; // a factorization comes first, and overwrites A; else both are alike
    bool solves, pivots;
} MatrixOperation;

extern const MatrixOperation MATRIX_OPERATIONS[];

static inline bool operation_takes(const MatrixOperation *operation, unsigned what)
{
    return ROUTINES[operation->result].takes & what;
}

static inline bool operation_is_gemm(const MatrixOperation *operation)
{
    return operation->result == GEMM;
}

static inline bool operation_is_rank_update(const MatrixOperation *operation)
{
    return !operation_takes(operation, TAKES_B);
}

static inline bool operation_is_in_place(const MatrixOperation *operation)
{
    return !operation_takes(operation, TAKES_BETA);
}

static inline bool operation_factors(const MatrixOperation *operation)
{
    return operation->factor != operation->result;
}

// As BLAS spells them.
typedef struct {
    char transa, transb, side, uplo, diag;
} Letters;

typedef struct {
    int64_t row; // of MATRIX_OPERATIONS
    Letters letters;
} Task;

static inline const MatrixOperation *task_operation(Task task)
{
    return &MATRIX_OPERATIONS[task.row];
}

// A square matrix makes two sizes equal. In gemm, both are the same one.
typedef struct {
    int leader, follower;
} Tie;

Tie task_tie(Task task);
// The size that counts the rows (0) or the columns (1) of op(operand). It is never a follower.
int task_size_of(Task task, Operand operand, int dimension);
// Whether matrix.size and sweep.size set this one. They leave a system's right-hand sides alone.
bool task_scales(Task task, int size);

// Plain data, which rank 0 can broadcast.
typedef struct {
    Task task;
    // The matrices' grid and type, and the kernel, transport, panel and slots of the first multiply
    // or sweep. For gemm it is that multiply's whole plan.
    Plan summa;
    Workspace workspace; // the most of any multiply or sweep
    double steps;        // of them all; NaN for matrices too large to plan for
    bool moves_work;     // it works on a copy of the result, or of A's factors, in another layout
    bool is_cut;         // its panels are shorter than is best, so that they fit in memory
    // A context is given these, so that its calls are planned as the task was.
    Settings settings;
    double memory, float64_rate;
    gridmul_link within_node, between_nodes;
} TaskPlan;

// How a plan fits in memory, together with all that the caller holds beside it.
typedef struct {
    double load; // the memory needed over the memory allowed, so up to 1 fits
    double room; // the bytes that are left for a node's workspace
} Fit;

typedef struct {
    Task task;
    ElementType type;
    int64_t m, n, k;
    bool alpha_is_zero;
    Settings settings;
    bool may_cut;      // its panels, in order to fit
    bool only_to_size; // the details of a plan that cannot fit are not wanted
    Fit (*fit)(const void *data, const Machine *machine, const TaskPlan *plan);
    const void *data;
} TaskRequest;

// False when the settings allow no grid.
bool task_plan(const TaskRequest *request, const Machine *machine, TaskPlan *plan);
// The machine may have other rates than the plan was made for. The figures are NaN if its steps
// are.
Prediction task_predict(const TaskPlan *plan, const Machine *machine);
// Of an operand as it is stored.
Layout task_layout(const TaskPlan *plan, Operand operand);
// The same for the functions of gridmul.h, without data.
gridmul_matrix task_matrix(const TaskPlan *plan, Operand operand);
double task_flops(const TaskPlan *plan);
// In the local products of one rank, without a solve's panels. NaN when that is not known.
double task_rank_flops(const TaskPlan *plan, int rank);
// A rank's memory for task_verify or task_residual.
double task_checking_bytes(const TaskPlan *plan);

// The arguments of a task's calls. An operation in place finds a copy of B in C.
typedef struct {
    gridmul_context *context;
    const TaskPlan *plan;
    const void *alpha, *beta;
    gridmul_matrix of[OPERANDS];
    int64_t *pivots;
} Invocation;

// Where this rank's time and bytes went, over the calls of one task.
typedef struct {
    double panel_seconds, swap_seconds, product_seconds, blocked_seconds, moving_seconds;
    int64_t network_bytes, shared_bytes;
} Spent;

// Local. The context must have the plan's grid. `names` gives the number by which messages call
// each of its ranks, or is NULL.
void task_configure(gridmul_context *context, const TaskPlan *plan, int threads, const int *names);
// These are collective, and return the library's code. Each check has new random vectors.
int task_prepare(const Invocation *with);
int task_run(const Invocation *with, Spent *spent);
// Of a product.
int task_verify(const Invocation *with, const gridmul_matrix *initial_c);
// Of a solve, with A restored. `memory` has task_checking_bytes.
Residual task_residual(const Invocation *with, char *memory);

#endif
