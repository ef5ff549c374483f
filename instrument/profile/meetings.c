#include "instrument/profile/meetings.h"

#include <math.h>

#include "instrument/profile/ledger.h"

enum { CAPACITY = 1 << 16 };

static Meeting meetings[CAPACITY];
static size_t used;
static int level;
static uint64_t sample_mask;
static float long_seconds = 1e-5F;
static double last_activity;

Meeting meeting_make(uint64_t key, Side side, double arrived)
{
    Meeting meeting = {.key = key, .arrived = arrived, .side = (uint8_t)side, .sharers = 1};
    meeting.lead_seconds = (float)(arrived - last_activity);
    meeting.region = (uint8_t)ledger.current;
    return meeting;
}

void meeting_add_poll(Meeting *meeting, double begin, double end)
{
    if (meeting->polled_seconds == 0)
        meeting->polls_begin = (float)(begin - meeting->arrived);
    meeting->polls_end = (float)(end - meeting->arrived);
    meeting->polled_seconds += end - begin;
    meeting->poll_site = (uint16_t)ledger.site;
    ledger.found_nothing = true;
}

static bool has_long_wait(const Meeting *meeting)
{
    return meeting->wait_seconds + meeting->polled_seconds >= long_seconds;
}

static bool is_sampled(const Meeting *meeting)
{
    return (meeting->key >> 24 & sample_mask) == 0;
}

// A rank that kept others waiting long was itself away for long, so both ends are kept.
static bool is_kept(const Meeting *meeting)
{
    return is_sampled(meeting) || has_long_wait(meeting) || meeting->lead_seconds >= long_seconds;
}

int meetings_level(void)
{
    return level;
}

void meetings_raise_level(int new_level)
{
    for (; level < new_level; level++) {
        sample_mask = sample_mask << 1 | 1;
        long_seconds *= 2;
        ledger.dropped |= DROPPED_MEETINGS;
    }
    size_t kept = 0;
    for (size_t i = 0; i < used; i++)
        if (is_kept(&meetings[i]))
            meetings[kept++] = meetings[i];
    used = kept;
}

void meetings_log(const Meeting *meeting)
{
    if (meeting->key == 0 || !is_kept(meeting))
        return;
    if (used == CAPACITY)
        for (int tries = 0; used > (size_t)CAPACITY / 4 * 3 && tries < 8; tries++)
            meetings_raise_level(level + 1);
    if (used < CAPACITY)
        meetings[used++] = *meeting;
}

void meetings_log_wait(Meeting *meeting, double begin, double end, int sharers)
{
    meeting->wait_begin = begin;
    meeting->wait_seconds = (float)(end - begin);
    meeting->wait_site = (uint16_t)ledger.site;
    meeting->sharers = (uint16_t)(sharers < UINT16_MAX ? sharers : UINT16_MAX);
    meeting->region = (uint8_t)ledger.current;
    last_activity = end;
    meetings_log(meeting);
}

double meeting_weight(const Meeting *meeting)
{
    if (has_long_wait(meeting))
        return 1;
    return is_sampled(meeting) ? fmax(1, ldexp(1, level) / meeting->sharers) : 0;
}

Meeting *meetings_all(size_t *count)
{
    *count = used;
    return meetings;
}
