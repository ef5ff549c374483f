// What a routine's algorithm runs on. An algorithm is plain code on views: a sequence of
// operations, such as multiplies and moves. The executor goes through it three times: to measure
// its scratch memory, to rehearse it, and to run it. The rehearsal plans every operation and makes
// room for it, so that nothing can fail once the matrices have been touched. Only the executor
// knows which pass it is in, so an algorithm must touch entries through operations alone.
#ifndef COMM_SUMMA_EXECUTOR_H
#define COMM_SUMMA_EXECUTOR_H

#include "comm/layout/redistribute.h"
#include "comm/plan/prediction.h"
#include "comm/summa/account.h"
#include "comm/summa/slabs.h"

// Predicting takes the place of the rehearsal where there are no ranks and no matrices.
typedef enum { MEASURING, PREDICTING, REHEARSING, RUNNING } Stage;

// A stack of memory that lasts across operations. Assigning an earlier value frees what came since.
typedef struct {
    Arena arena;
    double node_bytes; // the same on every rank
} Scratch;

typedef struct {
    // The call's frame sets these.
    Engine *engine;
    World *world;
    Account *account;
    Status *status;
    Planner planner;
    const Microkernel *kernels; // these two by type
    const Blocking *blockings;
    int threads;
    double memory; // the limit for a node
    bool verifies;
    bool meets_non_finite; // the B of a triangular product holds inf or NaN on some rank
    uint64_t seed;         // of verification's random vectors
    gridmul_verification *verification;

    Stage stage;
    Scratch scratch;
    int64_t most_scratch;   // bytes on this rank
    int64_t spare;          // bytes that later calls are likely to want of the workspace
    Prediction *prediction; // while predicting, each operation adds its cost to this; else NULL
    // Of the rehearsal.
    Footprint needed;
    Need need;
    int64_t operations;
    bool lost_room;
} Executor;

typedef void (*Algorithm)(void *data);

// Local. Measures and rehearses, and may fail the status.
Need executor_rehearse(Executor *executor, Algorithm algorithm, void *data);
// Local. Measures and plans, and needs no engine.
void executor_predict(Executor *executor, Algorithm algorithm, void *data, Prediction *prediction);
// Collective, once every rank is known to have rehearsed.
void executor_run(Executor *executor, Algorithm algorithm, void *data);

// For algorithms. Only operations may touch scratch memory. Every rank must ask for
// as many bytes, since plans depend on what is left.
void *executor_bytes(Executor *executor, int64_t bytes);
// Stored as `like` is, and in its form.
Matrix executor_matrix(Executor *executor, const Matrix *like, Layout layout);
// Small blocks on the call's grid, and a plain column-major matrix in them.
enum { SCRATCH_BLOCK = 32 };
Layout executor_cyclic_layout(const Executor *executor, int64_t rows, int64_t cols);
Matrix executor_cyclic_matrix(Executor *executor, ElementType type, int64_t rows, int64_t cols);
// Whether a copy of the matrix would leave most of the memory limit to the plans.
bool executor_has_room_to_copy(const Executor *executor, const Matrix *matrix);
// A copy of the matrix as it is now, if the call verifies.
Matrix executor_keep(Executor *executor, const Matrix *matrix);

// These are operations. The first calls a function that may touch entries and communicate, but
// that cannot fail for want of memory. The next two are as in redistribute.h.
void executor_compute(Executor *executor, void (*function)(void *data), void *data);
void executor_move(Executor *executor, const Matrix *to, Scalar keep, Scalar weight,
                   const Matrix *from);
void executor_expand(Executor *executor, const Matrix *to, const Matrix *whole);
// Scales the entries in the matrix's triangle.
void executor_scale(Executor *executor, const Matrix *matrix, Scalar factor);
// The matrix becomes the first rows and columns of an identity.
void executor_identity(Executor *executor, const Matrix *matrix);
// Drops the imaginary parts on the diagonal.
void executor_make_diagonal_real(Executor *executor, const Matrix *matrix);

// For operations. False when there is nothing to plan: in measuring, and once a rehearsal has
// failed.
bool executor_plans(const Executor *executor);
// Each makes room for one operation, and returns true when that is to run now: with `bytes` of
// workspace, or with the plan laid out after the first `kept`. `key` stands for the plan.
bool executor_reserve(Executor *executor, int64_t bytes);
bool executor_arrange(Executor *executor, const Plan *plan, uint64_t key, int64_t kept);
Courier executor_courier(const Executor *executor);
Mover executor_mover(const Executor *executor, char *memory);
// Counts a redistribution that has just ended.
void executor_count_move(Executor *executor, double begin);

#endif
