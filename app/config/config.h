// Every setting, as plain data that rank 0 can broadcast.
#ifndef APP_CONFIG_CONFIG_H
#define APP_CONFIG_CONFIG_H

#include <limits.h>
#include <stdint.h>

#include "comm/task/task.h"
#include "comm/task/toolkit.h"

enum { TRANS_NONE, TRANS_TRANSPOSE, TRANS_CONJUGATE };
enum { POPULATE_ROOT, POPULATE_LOCAL };
enum { STEPS_NONE, STEPS_ALL };
enum { PROFILE_OFF, PROFILE_SUMMARY, PROFILE_FULL };
enum { SCALING_STRONG, SCALING_WEAK };

enum { MAX_LIST = 128, MAX_OPTIONS = 96 };

typedef char Text[PATH_MAX];

// A count, AUTO, or SHARE_OF_MEMORY.
enum { SHARE_OF_MEMORY = -2 };
typedef struct {
    int64_t count;
    double share;
} Size;

// A grid has up to three numbers; the rest are AUTO.
typedef struct {
    int count;
    int64_t items[MAX_LIST][3];
} List;

typedef struct {
    struct {
        int64_t operation; // a row of MATRIX_OPERATIONS
        int64_t m, n, k;
        Size size;
        int64_t type;
        Scalar alpha, beta;
        int64_t transa, transb, side, uplo, diag;
        Text files[3]; // A, B and C
        int64_t seed, populate;
    } matrix;
    struct {
        int64_t rows, cols, layers, block, kblock, threads, bind;
    } grid;
    struct {
        int64_t panel, overlap, transport, kernel, strassen;
    } summa;
    struct {
        int64_t repeat, warmup, sequential, verify, memory;
        double seconds, min_gflops;
        Text calibration;
    } run;
    struct {
        Text c, json, html, trace;
        int64_t steps, profile, progress;
    } output;
    struct {
        int64_t ranks, ranks_per_node;
    } plan;
    struct {
        int64_t min_bytes, max_bytes, min_ranks, iterations;
        List sizes;
        int64_t huge_pages, off_cache, cache_bytes, multi, link_rounds;
        double seconds;
    } bench;
    struct {
        List ranks, grid, threads, block, panel, size;
        int64_t scaling;
        Text directory, launcher;
        double timeout;
    } sweep;
    struct {
        Text partition, account, time, options;
        int64_t cores_per_node;
    } slurm;
    struct {
        double threshold;
    } compare;
    struct {
        Text svg;
    } report;
    Text file;
    // By option: its line in the file, FROM_COMMAND_LINE, or 0 for the default.
    int origin[MAX_OPTIONS];
} Config;

enum { FROM_COMMAND_LINE = -1 };

static inline Task task_of(const Config *config)
{
    return (Task){config->matrix.operation,
                  {"NTC"[config->matrix.transa], "NTC"[config->matrix.transb],
                   "LR"[config->matrix.side], "LU"[config->matrix.uplo],
                   "NU"[config->matrix.diag]}};
}

#endif
