// What the library will do with an operation other than gemm. It plans those itself, so this goes
// through its algorithms beforehand. No MPI.
#ifndef APP_JOB_FORECAST_H
#define APP_JOB_FORECAST_H

#include "app/job/task.h"
#include "comm/plan/candidate.h"
#include "comm/plan/cost.h"

#define UNLIMITED_WORKSPACE 0x1p62

typedef struct {
    // The library must be given these, to plan the same way.
    Settings settings;
    double memory; // for a node's workspace
    double flop_rate;
    Link within_node, between_nodes;

    Workspace workspace; // the most of any of its multiplies or sweeps
    double steps;        // of them all
    bool moves_work;     // it works on a copy of the result, or of A's factors, in another layout
} Forecast;

// One layer, as square as the settings allow, with square blocks. False when they allow none.
bool forecast_grid(const Settings *settings, int ranks, Grid *grid);
// The plan has its grid and type, and gets the panel and slots of the first multiply or sweep.
Forecast forecast_make(Task task, Plan *plan, const Settings *settings, const Machine *machine,
                       double memory);

#endif
