// What every command under MPI needs: the ranks, the config, one record and agreed errors.
// All functions are collective.
#ifndef APP_JOB_JOB_H
#define APP_JOB_JOB_H

#include "app/config/arguments.h"
#include "app/job/placement.h"
#include "comm/task/toolkit.h"

typedef struct {
    World world;
    // Ranks take their places on the process grid node after node, however the launcher numbered
    // them. So a plan depends on the sizes of the nodes alone, as `gridmul plan` assumes.
    int place;
    Groups nodes_by_place;
    bool is_root;
    Status status;
    Config *config;
    CommandLine arguments; // on the root
    json_t *record;        // complete on the root only
    Placement placement;
    size_t warnings_shown;
    bool settled;
    int exit_code;
} Job;

// Starts MPI, and reads the config on the root. Call job_finish whatever it returns.
bool job_start(Job *job, const Syntax *syntax, char **argv, const char *record_format);
// Settles threads and binding, runs the cheap checks, and fills the record's `machine`.
void job_survey(Job *job);
// Local. Names BLIS's kernel, and ours if that multiplies in its place.
void kernel_describe(json_t *machine);
// True when no rank has failed. Otherwise every rank holds the first one's status.
bool job_agree(Job *job);
// Adds the lowest rank's warning, if any has one that is not empty, to the record.
void job_warn(Job *job, const char *warning);
// Local. Prints the record's new warnings, on the root.
void job_show_warnings(Job *job);
// An array of every rank's value on the root, and an empty one elsewhere. Takes `mine` over.
json_t *job_gather(const Job *job, json_t *mine);
// Agrees on the exit code. A signal that any rank has had until now stops the job, and none after.
void job_settle(Job *job);
// Settles, reports a failure once, finalizes MPI, and returns the exit code.
int job_finish(Job *job);

#endif
