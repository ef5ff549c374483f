// A scaling study: its points, its directory, and the ways to run it.
#ifndef APP_STUDY_STUDY_H
#define APP_STUDY_STUDY_H

#include "app/job/placement.h"
#include "app/job/run_plan.h"
#include "app/study/process.h"

enum { MOST_POINTS = 10000 };

typedef struct {
    char name[160];
    char file[180]; // the name and a fingerprint of everything else that shapes the run
    int64_t ranks, grid[3], threads, block, panel; // AUTO where left to the run
    int64_t sizes[3], base_size;                   // base_size is m before weak scaling
    Layout layout;                                 // as planned
    int planned_threads;
    double memory_bytes, predicted_seconds;
    bool fits;                   // on nodes like this one
    json_t *row;                 // its result, or NULL while it has none
    bool queued, just_collected; // for points that go through SLURM
} Point;

typedef struct {
    Config *config;
    bool batch; // submitted with sbatch
    Placement here;
    Point *points;
    int count;
    json_t *skipped;
    uint64_t inputs_key; // of the input files' sizes and times
} Study;

// points.c
bool study_make_points(Study *study, Status *status);

// point_options.c
void point_apply(const Point *point, Config *config);
// Adds the options that make `gridmul run` do this point.
void point_add_options(const Study *study, const Point *point, Words *words);

// launch.c
bool study_uses_srun(const Study *study);
Words point_command(const Study *study, const Point *point);

// directory.c
// The caller frees both.
char *study_path(const Study *study, const char *name);
char *point_path(const Study *study, const Point *point, const char *folder, const char *ending);
// Creates and locks the directory, sets aside points of other configs, and loads finished ones.
bool study_open(Study *study, Status *status);
// Files what a run left behind as the point's result. `outcome` is NULL when it is not known.
bool point_collect(const Study *study, Point *point, const Outcome *outcome, Status *status);
bool point_is_finished(const Point *point);

// results.c
// One row of the table, from a point's record.
json_t *row_of_record(const json_t *record);
json_t *point_describe(const Point *point);
json_t *study_record(const Study *study);

// exports.c
bool study_write_results(const Study *study, const json_t *record, Status *status);

// slurm.c
// Collects points whose jobs have ended, and marks those still in the queue.
bool slurm_collect(Study *study, Status *status);
// With `dry_run`, prints the commands.
bool slurm_submit(Study *study, bool dry_run, Status *status);

#endif
