#include "instrument/machine/interrupt.h"

#include <pthread.h>
#include <semaphore.h>
#include <signal.h>
#include <stdatomic.h>
#include <time.h>
#include <unistd.h>

#include "instrument/base/output_file.h"

// Launchers kill every rank once one exits, so the others outlast the root's saving.
enum { ORDERLY_MS = 500, SAVING_MS = 1000, CRASH_MS = 1000, ENDING_MS = 5000 };

static atomic_int received, crashed;
static sem_t wakeup;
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

// If the root had had the signal, it would have ended the job by now. srun ends no rank for
// another, and itself names each that exits.
static void outlast_the_root(int signal_number)
{
    sleep_ms(SAVING_MS + 50 * (my_rank % 8));
    if (final_code < 0 && !job_abort)
        dprintf(STDERR_FILENO,
                "gridmul: interrupted by %s on rank %d, while rank 0 was busy; earlier files are "
                "intact\n",
                name_of(signal_number), my_rank);
}

static void *watch(void *unused)
{
    (void)unused;
    while (sem_wait(&wakeup) != 0)
        continue;
    if (crashed) {
        job_abort(EXIT_SIGNAL + crashed);
        _exit(EXIT_SIGNAL + crashed);
    }
    sleep_ms(ORDERLY_MS);
    interrupt_save(received);
    if (my_rank > 0)
        outlast_the_root(received);
    // MPI_Finalize may still hang.
    if (final_code >= 0)
        sleep_ms(ENDING_MS);
    output_files_abandon();
    _exit(final_code >= 0 ? final_code : EXIT_SIGNAL + received);
}

static void on_interrupt(int number)
{
    int none = 0;
    if (atomic_compare_exchange_strong(&received, &none, number))
        sem_post(&wakeup);
}

void interrupt_watch(int rank, void (*abort_job)(int code))
{
    pthread_t watchdog;
    pthread_attr_t attributes;
    my_rank = rank;
    sem_init(&wakeup, 0, 0);
    pthread_attr_init(&attributes);
    pthread_attr_setdetachstate(&attributes, PTHREAD_CREATE_DETACHED);
    pthread_attr_setstacksize(&attributes, 1 << 20);
    if (pthread_create(&watchdog, &attributes, watch, NULL) == 0) {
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
    sem_post(&wakeup);
    sleep_ms(CRASH_MS);
}
