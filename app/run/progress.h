// Progress with the time left, as whole lines on stderr, since launchers hold back partial ones.
#ifndef APP_RUN_PROGRESS_H
#define APP_RUN_PROGRESS_H

// All zeros shows nothing.
typedef struct {
    double total, done; // flops
    double begin, next_report;
    double least_seconds; // that the run goes on for, or infinity when it has no such setting
    double gflops;        // of the latest repetition
} Progress;

void progress_start(Progress *progress, double total_flops, double least_seconds,
                    double quiet_seconds);
void progress_add(Progress *progress, double flops);
// A repetition has ended.
void progress_finish(Progress *progress, double done_flops, double gflops);

#endif
