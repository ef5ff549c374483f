#include "instrument/machine/interrupt.h"

#include <poll.h>
#include <pthread.h>
#include <signal.h>
#include <stdatomic.h>
#include <sys/eventfd.h>
#include <time.h>
#include <unistd.h>

#include "instrument/base/output_file.h"
#include "instrument/machine/relay.h"

// Launchers kill every rank once one exits, so the others outlast the root's saving.
enum { ORDERLY_MS = 500, SAVING_MS = 1000, CRASH_MS = 1000, ENDING_MS = 5000 };
enum { SENDS = 4 };

static atomic_int received, crashed;
static int wakeup, relay;
static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static void (*saver)(int, void *), (*job_abort)(int);
static void *saver_context;
static int my_rank;
static bool saved;
static atomic_int final_code = -1;

static void sleep_ms(long milliseconds)
{
    struct timespec left = {milliseconds / 1000, milliseconds % 1000 * 1000000};
    while (nanosleep(&left, &left) != 0)
        continue;
}

int interrupt_signal(void)
{
    return received;
}

void interrupt_lock(void)
{
    pthread_mutex_lock(&lock);
}

void interrupt_unlock(void)
{
    pthread_mutex_unlock(&lock);
}

void interrupt_set_saver(void (*save)(int signal_number, void *context), void *context)
{
    interrupt_lock();
    saver = save;
    saver_context = context;
    interrupt_unlock();
}

static const char *name_of(int signal_number)
{
    return signal_number == SIGINT ? "SIGINT" : "SIGTERM";
}

void interrupt_save(int signal_number)
{
    interrupt_lock();
    if (!saved && final_code < 0 && my_rank == 0) {
        if (saver)
            saver(signal_number, saver_context);
        dprintf(STDERR_FILENO, "gridmul: interrupted by %s\n", name_of(signal_number));
    }
    saved = true;
    interrupt_unlock();
}

bool interrupt_has_saved(void)
{
    return saved;
}

void interrupt_close(int code)
{
    interrupt_lock();
    final_code = code;
    saver = NULL;
    interrupt_unlock();
}

// The root passes a signal on to every rank, which tells them that it is saving. srun ends no rank
// for another, and itself names each that exits.
static void outlast_the_root(int signal_number, bool root_knows)
{
    sleep_ms(SAVING_MS + 50 * (my_rank % 8));
    if (final_code >= 0 || job_abort)
        return;
    if (root_knows || relay_receive())
        sleep_ms(ENDING_MS);
    else
        dprintf(STDERR_FILENO,
                "gridmul: interrupted by %s on rank %d, which could not tell rank 0; earlier files "
                "are intact\n",
                name_of(signal_number), my_rank);
}

static void on_interrupt(int number)
{
    int none = 0;
    if (atomic_compare_exchange_strong(&received, &none, number))
        eventfd_write(wakeup, 1);
}

// Returns whether another rank passed the signal on.
static bool await_signal(void)
{
    struct pollfd sources[] = {{.fd = wakeup, .events = POLLIN}, {.fd = relay, .events = POLLIN}};
    int relayed = 0;
    while (!received && !crashed) {
        poll(sources, 2, -1);
        if ((relayed = relay_receive()))
            on_interrupt(relayed);
    }
    return relayed != 0;
}

static void *watch(void *unused)
{
    (void)unused;
    bool relayed = await_signal();
    if (crashed) {
        job_abort(EXIT_SIGNAL + crashed);
        _exit(EXIT_SIGNAL + crashed);
    }
    // More than once, since a datagram can be lost.
    for (int i = 0; i < SENDS; i++) {
        relay_send(received);
        sleep_ms(ORDERLY_MS / SENDS);
    }
    interrupt_save(received);
    if (my_rank > 0)
        outlast_the_root(received, relayed);
    // MPI_Finalize may still hang.
    if (final_code >= 0)
        sleep_ms(ENDING_MS);
    output_files_abandon();
    _exit(final_code >= 0 ? final_code : EXIT_SIGNAL + received);
}

void interrupt_watch(int rank, void (*abort_job)(int code))
{
    pthread_t watchdog;
    pthread_attr_t attributes;
    my_rank = rank;
    wakeup = eventfd(0, EFD_CLOEXEC);
    relay = relay_open();
    pthread_attr_init(&attributes);
    pthread_attr_setdetachstate(&attributes, PTHREAD_CREATE_DETACHED);
    pthread_attr_setstacksize(&attributes, 1 << 20);
    if (wakeup >= 0 && pthread_create(&watchdog, &attributes, watch, NULL) == 0) {
        struct sigaction action = {.sa_handler = on_interrupt, .sa_flags = SA_RESTART};
        job_abort = abort_job;
        sigaction(SIGTERM, &action, NULL);
        sigaction(SIGINT, &action, NULL);
    }
    pthread_attr_destroy(&attributes);
}

void interrupt_end_job(int signal_number)
{
    if (!job_abort)
        return;
    crashed = signal_number;
    eventfd_write(wakeup, 1);
    sleep_ms(CRASH_MS);
}
