// The log behind MPI imbalance. A meeting is an operation that needs other ranks: each logs when
// it arrived and when it waited, under a key that all of them derive alike.
#ifndef INSTRUMENT_PROFILE_MEETINGS_H
#define INSTRUMENT_PROFILE_MEETINGS_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

// The end of the run, which every sample keeps.
enum { LAST_MEETING = 1 };

// Senders need receivers and receivers senders. An onlooker needs senders, and nobody needs it.
typedef enum { SIDE_SENDER, SIDE_RECEIVER, SIDE_BOTH, SIDE_ONLOOKER } Side;

typedef struct {
    uint64_t key; // 0 for an operation that cannot be matched
    double arrived;
    double wait_begin;
    double polled_seconds;        // in tests that failed
    float polls_begin, polls_end; // from `arrived`
    float wait_seconds;
    float lead_seconds; // since this rank's previous meeting
    uint16_t sharers;   // meetings that ended in the same wait
    uint16_t wait_site, poll_site;
    uint8_t side, region;
} Meeting;

Meeting meeting_make(uint64_t key, Side side, double arrived);
void meeting_add_poll(Meeting *meeting, double begin, double end);
void meetings_log(const Meeting *meeting);
void meetings_log_wait(Meeting *meeting, double begin, double end, int sharers);

// A full log goes up a level, and keeps long meetings and half as many of the short ones. The
// sample depends on keys alone, so ranks at the same level keep the same meetings.
int meetings_level(void);
void meetings_raise_level(int level);
// What one meeting's wait stands for: 1, a multiple for a sampled one, or 0.
double meeting_weight(const Meeting *meeting);
Meeting *meetings_all(size_t *count);

#endif
