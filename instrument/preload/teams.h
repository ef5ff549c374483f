// Times the teams of threads that a program starts, their barriers and their tasks.
#ifndef INSTRUMENT_PRELOAD_TEAMS_H
#define INSTRUMENT_PRELOAD_TEAMS_H

#include <stdbool.h>

typedef void (*Body)(void *);

// Around a parallel region, on the thread that starts it. If the region is to be timed, this
// replaces its body. Its data stays as it is, because libgomp reads that for task reductions.
bool team_open(Body *body);
void team_close(bool timed);

// The same for a region that is started by one call and ended by another. Between the two, the
// program itself runs the body on this thread.
void team_open_split(Body *body);
void team_leave_split_body(void);
void team_close_split(void);

// Around a `teams` construct. Parallel regions inside it are timed on their own.
bool league_open(void);
void league_close(bool timed);

// Around a barrier. The first returns what the second needs.
double team_begin_wait(void);
void team_end_wait(double begin);

// A body that does what the given one does, and is timed.
Body team_task_body(Body body);

#endif
