// Running other programs, without a shell.
#ifndef APP_STUDY_PROCESS_H
#define APP_STUDY_PROCESS_H

#include <stdbool.h>

#include "app/study/words.h"

typedef struct {
    int code; // as a shell reports it
    bool timed_out;
} Outcome;

// From now on SIGINT and SIGTERM are passed to the child in flight rather than ending this process.
void process_catch_signals(void);
int process_signal_caught(void);

// Runs `command` with its output in the file `log`. The child does not outlive this process.
Outcome process_run(const Words *command, const char *log, double timeout_seconds);
// What a quick command prints. The caller frees it.
char *process_output(const Words *command);
// The caller frees it. Empty when the file is missing.
char *process_read_log(const char *log);

#endif
