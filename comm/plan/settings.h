// What a user can ask of the engine, by the keys of these names in [grid] and [summa].
#ifndef COMM_PLAN_SETTINGS_H
#define COMM_PLAN_SETTINGS_H

#include "instrument/base/option.h"

enum { TRANSPORT_MPI, TRANSPORT_SHARED };
enum { KERNEL_PACKED, KERNEL_BLIS };

#define LARGEST_SIZE ((int64_t)1 << 50)
#define MOST_RANKS ((int64_t)1 << 24)

typedef struct {
    int64_t rows, cols, layers, block, kblock, threads;
    int64_t panel, overlap, transport, kernel, strassen;
} Settings;

// The rows that the executable's and the library's options have in common. `AT(section, key)` gives
// the offset of the field that holds a value.
// clang-format off
#define ENGINE_OPTIONS(AT) \
    {"grid.rows", VALUE_INTEGER, AT(grid, rows), "auto", 1, MOST_RANKS, NULL, "Process rows"}, \
    {"grid.cols", VALUE_INTEGER, AT(grid, cols), "auto", 1, MOST_RANKS, NULL, "Process columns"}, \
    {"grid.layers", VALUE_INTEGER, AT(grid, layers), "auto", 1, MOST_RANKS, NULL, \
     "Copies of the grid that split k; 1 when rows and cols are both given"}, \
    {"grid.threads", VALUE_INTEGER, AT(grid, threads), "auto", 1, 1024, NULL, \
     "Per rank; auto is OMP_NUM_THREADS, else the rank's fair share of its cores"}, \
    {"summa.panel", VALUE_INTEGER, AT(summa, panel), "auto", 1, LARGEST_SIZE, NULL, \
     "Columns of op(A) per step, independent of block"}, \
    {"summa.overlap", VALUE_CHOICE, AT(summa, overlap), "on", 0, 0, "off|on", \
     "Move the next panels during the current product"}, \
    {"summa.transport", VALUE_CHOICE, AT(summa, transport), "auto", 0, 0, "mpi|shared", \
     "MPI calls only, or shared memory within a node and MPI between nodes"}, \
    {"summa.kernel", VALUE_CHOICE, AT(summa, kernel), "auto", 0, 0, "packed|blis", \
     "BLIS micro-kernels on panels packed once, or BLIS's public gemm"}, \
    {"summa.strassen", VALUE_INTEGER, AT(summa, strassen), "0", 0, 3, NULL, \
     "Levels of Strassen's algorithm in the local product, 0 to 3"}
// clang-format on

#endif
