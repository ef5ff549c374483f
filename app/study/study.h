// A scaling study: its points, its directory, and the ways to run it.
#ifndef APP_STUDY_STUDY_H
#define APP_STUDY_STUDY_H

#include "app/job/placement.h"
#include "app/plan/run_plan.h"
#include "app/study/process.h"

enum { MOST_POINTS = 10000 };

typedef struct {
    char name[160];
    char file[180]; // the name and a fingerprint of everything else that shapes the run
    int64_t ranks, grid[3], threads, block, panel; // AUTO where left to the run
    int64_t sizes[3], base_size;                   // base_size is m before weak scaling
    Grid planned;                                  // as planned
    int planned_threads;
    double memory_bytes;
    Prediction prediction;
    bool fits;                   // on nodes like this one
    json_t *row;                 // its result, or NULL while it has none
    bool queued, just_collected; // for points that go through SLURM
} Point;

typedef struct {
    Config *config;
    char **program; // the user's, with its arguments; or NULL for gridmul's own multiply
    bool batch;     // submitted with sbatch
    Placement here;
    Point *points;
    int count;
    json_t *skipped;
    json_t *software;     // the part of `made_with` that all points share
    uint64_t inputs_key;  // of the input files' sizes and times, or the program's
    int auto_threads;     // what auto means at every point
    const char *srun_mpi; // for --mpi, or NULL to leave the site's default
} Study;

// settings.c
// Checks the config, and fills in what it leaves open.
bool study_settle(Study *study, Status *status);

// points.c
bool study_make_points(Study *study, Status *status);

// point_options.c
void point_apply(const Point *point, Config *config);
// Adds the options that make `gridmul run` do this point, or the program with its arguments.
void point_add_options(const Study *study, const Point *point, Words *words);

// launch.c
Words study_launcher(const Study *study);
bool study_uses_srun(const Study *study);
const char *srun_mpi_type(const Study *study);
// Adds --nodes and --ntasks-per-node, if a node's cores are known.
void point_add_nodes(const Study *study, const Point *point, Words *words);
Words point_command(const Study *study, const Point *point);

// paths.c
// The caller frees both.
char *study_path(const Study *study, const char *name);
char *point_path(const Study *study, const Point *point, const char *folder, const char *ending);

// directory.c
// Creates and locks the directory.
bool study_open(const Study *study, Status *status);
// Sets aside the points that no longer count, brings back those that do again, and loads them.
bool study_load_points(Study *study, Status *status);
bool point_is_finished(const Point *point);

// provenance.c
// What a point keeps in running/: what it starts with, and its files' times around the run.
#define PROVENANCE_ENDING ".made-with"
#define BEFORE_ENDING ".before"
#define AFTER_ENDING ".after"
json_t *study_software(const Study *study);
bool point_note_provenance(const Study *study, const Point *point, Status *status);
// Prints the times of the files that the point names. It has no words if there are none.
Words point_stamp_command(const Study *study, const Point *point);
void point_stamp(const Study *study, const Point *point, const char *ending);
// The `made_with` of a point that has run, or NULL.
json_t *point_provenance(const Study *study, const Point *point);
// Names what has changed since `record` was made, or gives NULL. The caller frees it.
char *point_change(const Study *study, const Point *point, const json_t *record);

// collect.c
// Makes NFS forget what it knew of running/, where other hosts write.
void study_refresh(const Study *study);
// Removes what an earlier try left, and notes what this one is made with.
bool point_prepare(const Study *study, const Point *point, Status *status);
// Files what a run left behind as the point's result. `outcome` is NULL when it is not known.
bool point_collect(const Study *study, Point *point, const Outcome *outcome, Status *status);

// results.c
// One row of the table, from a point's record.
json_t *row_of_record(const json_t *record);
json_t *point_describe(const Study *study, const Point *point);
json_t *study_record(const Study *study);

// growth.c
// Adds `calls` to a row, from its profile: mean seconds on a rank, and the longest site.
void growth_add_calls(json_t *row, const json_t *record);
// Adds `growth`: the calls whose time rises most from a baseline to the most cores.
void growth_add(json_t *study_record);

// best.c
// Where a study of several sizes has the settings of each one's fastest point.
#define BEST_FOLDER "best"
// Writes best.ini and the files of `best_by_size`, and removes those that are no longer true.
bool study_write_best(const Study *study, const json_t *record, Status *status);

// exports.c
bool study_write_results(const Study *study, const json_t *record, Status *status);

// slurm.c
// Collects points whose jobs have ended, and marks those still in the queue.
bool slurm_collect(Study *study, Status *status);
// With `dry_run`, prints the commands.
bool slurm_submit(Study *study, bool dry_run, Status *status);

#endif
