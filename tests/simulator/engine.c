// The event loop, the coroutines and their clocks.
#include "tests/simulator/simulator.h"

#include <math.h>
#include <sched.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/syscall.h>
#include <time.h>
#include <unistd.h>
#include <x86intrin.h>

// A rank resumes with cold caches and branch predictors, which on a core of its own it would not.
static const double COLD_START = 3e-6;
enum { STACK = 8 << 20 };
static double tick;

double link_rate, link_latency, now;
Task *self;
int ranks, ranks_per_node;
Account accounts[MOST_RANKS];
static Task *programs[MOST_RANKS];

typedef struct {
    double time;
    uint64_t number;
    void (*happen)(void *subject, uint64_t number);
    void *subject;
} Event;
static Event *heap;
static size_t events;

static bool earlier(Event a, Event b)
{
    return a.time < b.time || (a.time == b.time && a.number < b.number);
}

uint64_t schedule(double time, void (*happen)(void *, uint64_t), void *subject)
{
    static uint64_t numbered;
    static size_t room;
    if (events == room) {
        Event *larger = realloc(heap, (room = 2 * room + 1024) * sizeof *heap);
        if (!larger)
            abort();
        heap = larger;
    }
    Event event = {fmax(time, now), ++numbered, happen, subject};
    size_t at = events++;
    for (; at && earlier(event, heap[(at - 1) / 2]); at = (at - 1) / 2)
        heap[at] = heap[(at - 1) / 2];
    heap[at] = event;
    return event.number;
}

static Event next_event(void)
{
    Event first = heap[0], last = heap[--events];
    size_t at = 0;
    for (size_t child; (child = 2 * at + 1) < events; at = child) {
        child += child + 1 < events && earlier(heap[child + 1], heap[child]);
        if (!earlier(heap[child], last))
            break;
        heap[at] = heap[child];
    }
    heap[at] = last;
    return first;
}

// Coroutines

static void *loop_stack_pointer;
void switch_stacks(void **save, void *load);
__asm__(".text\nswitch_stacks: push %rbp; push %rbx; push %r12; push %r13; push %r14; push %r15; "
        "mov %rsp, (%rdi); mov %rsi, %rsp\n"
        "pop %r15; pop %r14; pop %r13; pop %r12; pop %rbx; pop %rbp; ret");
static void block(void)
{
    switch_stacks(&self->stack_pointer, loop_stack_pointer);
}

static void *spare_stacks[1 << 14];
static int spares, running;
static bool is_cold;

static void resume(void *subject, uint64_t number)
{
    Task *task = subject;
    if (number != task->wake_number)
        return;
    task->clock = fmax(task->clock, now);
    task->dozing = false;
    self = task;
    is_cold = true;
    switch_stacks(&loop_stack_pointer, task->stack_pointer);
    self = NULL;
    if (task->ended && task != programs[task->rank])
        spare_stacks[spares++] = task->stack, free(task);
}

static void wake(Task *task, double time)
{
    task->wake_number = schedule(time, resume, task);
}
static void run_task(void)
{
    self->body(self->argument), self->ended = true, block();
}

static Task *new_task(int rank, double clock, void (*body)(void *), void *argument)
{
    Task *task = malloc(sizeof *task);
    char *stack = spares ? spare_stacks[--spares]
                         : mmap(NULL, STACK, PROT_READ | PROT_WRITE,
                                MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
    void **top = (void **)(stack + STACK) - 2;
    *top = (void *)run_task;
    *task = (Task){top - 6, stack, clock, .rank = rank, .body = body, .argument = argument};
    wake(task, clock);
    return task;
}

Task *spawn(void (*body)(void *), void *argument)
{
    return new_task(self->rank, self->clock, body, argument);
}

void synchronize(void)
{
    if (events && heap[0].time <= self->clock)
        wake(self, self->clock), block();
    now = self->clock;
}

// Clocks

static bool in_program;
static uint64_t started, audited;

static double real_clock(clockid_t clock)
{
    struct timespec time;
    syscall(SYS_clock_gettime, clock, &time);
    return (double)time.tv_sec + 1e-9 * (double)time.tv_nsec;
}

// The time since the last audit in which another process had the core.
static double stolen(void)
{
    static double used;
    double before = used, wall = (double)(__rdtsc() - audited) * tick;
    used = real_clock(CLOCK_THREAD_CPUTIME_ID);
    audited = __rdtsc();
    return fmax(0, wall - (used - before));
}

void stop_spinning(void)
{
    self->spin_start = self->failed_polls = 0;
}

int pause_clock(void)
{
    if (!in_program)
        return 0;
    double seconds = (double)(__rdtsc() - started) * tick;
    if (seconds > 50e-6)
        seconds = fmax(0, seconds - stolen());
    if (is_cold)
        seconds = fmax(seconds / 4, seconds - COLD_START);
    if (seconds > 5e-6)
        stop_spinning();
    is_cold = false;
    in_program = false;
    self->clock += seconds;
    accounts[self->rank].computing += self->spin_start ? 0 : seconds;
    return 1;
}

void resume_clock(int *outermost)
{
    if (!*outermost)
        return;
    if ((double)(__rdtsc() - audited) * tick > 500e-6)
        stolen();
    in_program = true;
    started = __rdtsc();
}

void poll_begins(void)
{
    if (self->clock > now + 0.3e-6)
        synchronize();
}

// After a few polls with no news, a rank dozes for as long as it has waited, or until there is
// some.
void poll_failed(void)
{
    self->spin_start = self->spin_start ? self->spin_start : self->clock;
    self->clock += 0.02e-6;
    if (++self->failed_polls <= 6)
        return;
    self->dozing = true;
    wake(self, self->clock +
                   fmin(fmax(0.3e-6, (self->clock - self->spin_start) / (self->thread ? 10 : 1)),
                        1000 * link_latency));
    block();
}

void tell(int rank, double time)
{
    Task *program = programs[rank];
    program->failed_polls = 0;
    if (program->dozing)
        program->dozing = false, wake(program, time);
}

// Requests

void complete(Request *request, double time)
{
    request->done = true;
    request->done_at = time;
    if (request->waiter)
        wake(request->waiter, time);
    else
        tell(request->rank, time);
    if (request->abandoned)
        free(request);
}

void await(Request *request)
{
    if (!request->done)
        request->waiter = self, block();
    self->clock = fmax(self->clock, request->done_at) + request->copy_seconds;
    stop_spinning();
}

// What a rank sees of the system

int sched_yield(void)
{
    PAUSED;
    if (outermost)
        poll_begins(), poll_failed();
    return 0;
}

// flags.h calls this before each store that the node's other ranks may be waiting for.
int usleep(useconds_t microseconds)
{
    PAUSED;
    if (!outermost)
        return 0;
    self->clock += 1e-6 * microseconds;
    stop_spinning();
    synchronize();
    for (int other = 0; other < ranks_per_node; other++)
        tell(self->rank / ranks_per_node * ranks_per_node + other, now + 0.1e-6);
    return 0;
}

int clock_gettime(clockid_t clock, struct timespec *time)
{
    if (!in_program || clock != CLOCK_MONOTONIC)
        return (int)syscall(SYS_clock_gettime, clock, time);
    double seconds = 1 + self->clock + (double)(__rdtsc() - started) * tick;
    *time = (struct timespec){(time_t)seconds, (long)(1e9 * (seconds - floor(seconds)))};
    return 0;
}

// flags.h calls this before a thread claims work from its team.
unsigned sleep(unsigned seconds)
{
    PAUSED;
    if (outermost)
        self->clock += seconds;
    if (outermost && self->team)
        synchronize();
    return 0;
}

// Starting

static char **arguments;
static int argument_count, worst_code;

static void run_rank(void *entry)
{
    resume_clock(&(int){1});
    worst_code |= ((int (*)(int, char **))entry)(argument_count, arguments);
    pause_clock();
    running--;
}

// simulate.py passes: FOLDER RANKS RANKS_PER_NODE BYTES_PER_SECOND LATENCY PROGRAM ARGS...
int main(int argc, char **argv)
{
    ranks = (int)strtol(argv[2], NULL, 10), ranks_per_node = (int)strtol(argv[3], NULL, 10),
    link_rate = strtod(argv[4], NULL), link_latency = strtod(argv[5], NULL);
    arguments = argv + 6, argument_count = argc - 6;
    double begin = real_clock(CLOCK_MONOTONIC), computing = 0, busiest = 0, messages = 0, bytes = 0;
    uint64_t ticks = __rdtsc();
    for (running = 0; running < ranks; running++)
        programs[running] = new_task(running, 1e-6, run_rank, load_rank(argv[1], running));
    nanosleep(&(struct timespec){0, 20000000}, NULL);
    tick = (real_clock(CLOCK_MONOTONIC) - begin) / (double)(__rdtsc() - ticks);
    while (running && events) {
        Event event = next_event();
        now = event.time;
        event.happen(event.subject, event.number);
    }
    for (Account *account = accounts; account < accounts + ranks; account++)
        computing += account->computing, busiest = fmax(busiest, account->computing),
                                         messages += account->messages, bytes += account->bytes;
    fflush(NULL);
    if (running)
        report_deadlock();
    fprintf(stderr,
            "simulate: %.4f s in all; a rank computed for %.4f s (the busiest %.4f), and sent %.0f "
            "messages and %.1f MB off its node; took %.0f s\n",
            now, computing / ranks, busiest, messages / ranks, 1e-6 * bytes / ranks,
            real_clock(CLOCK_MONOTONIC) - begin);
    _exit(running ? 1 : worst_code);
}
