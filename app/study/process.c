#include "app/study/process.h"

#include <errno.h>
#include <fcntl.h>
#include <math.h>
#include <signal.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <unistd.h>

#include "app/study/environment.h"
#include "instrument/base/memory.h"
#include "instrument/base/status.h"
#include "instrument/base/system_file.h"
#include "instrument/base/text.h"
#include "instrument/region.h"

enum { CANNOT_START = 127, SECONDS_TO_STOP = 5, LONGEST_LOG_READ = 16 << 20 };

static volatile sig_atomic_t caught;

static void on_signal(int number)
{
    caught = number;
}

void process_catch_signals(void)
{
    struct sigaction action = {.sa_handler = on_signal, .sa_flags = SA_RESTART};
    sigaction(SIGINT, &action, NULL);
    sigaction(SIGTERM, &action, NULL);
}

int process_signal_caught(void)
{
    return caught;
}

_Noreturn static void become(const Words *command, const char *log, const sigset_t *mask)
{
    int output = open(log, O_WRONLY | O_CREAT | O_TRUNC, 0666);
    // A group of its own, so that a timeout can end all of it and nothing else.
    setpgid(0, 0);
    prctl(PR_SET_PDEATHSIG, SIGTERM);
    sigprocmask(SIG_SETMASK, mask, NULL);
    dup2(open("/dev/null", O_RDONLY), STDIN_FILENO);
    dup2(output, STDOUT_FILENO);
    dup2(output, STDERR_FILENO);
    environment_prepare(command->items[0]);
    execvp(command->items[0], command->items);
    dprintf(STDERR_FILENO, ERROR_PREFIX "cannot start %s: %s\n", command->items[0],
            strerror(errno));
    _exit(CANNOT_START);
}

static Outcome supervise(pid_t child, const sigset_t *child_ended, double deadline)
{
    Outcome outcome = {0};
    double kill_at = INFINITY;
    int ending;
    while (waitpid(child, &ending, WNOHANG) == 0) {
        double now = clock_now();
        if (isinf(kill_at) && (caught || now >= deadline)) {
            outcome.timed_out = !caught;
            kill_at = now + SECONDS_TO_STOP;
            kill(-child, SIGTERM);
        }
        if (now >= kill_at)
            kill(-child, SIGKILL);
        sigtimedwait(child_ended, NULL, &(struct timespec){0, 50000000});
    }
    outcome.code = WIFSIGNALED(ending) ? EXIT_SIGNAL + WTERMSIG(ending) : WEXITSTATUS(ending);
    return outcome;
}

Outcome process_run(const Words *command, const char *log, double timeout_seconds)
{
    sigset_t child_ended, earlier;
    sigemptyset(&child_ended);
    sigaddset(&child_ended, SIGCHLD);
    signal(SIGCHLD, SIG_DFL);
    sigprocmask(SIG_BLOCK, &child_ended, &earlier);
    fflush(stdout);
    pid_t child = fork();
    if (child == 0)
        become(command, log, &earlier);
    Outcome outcome = child > 0 ? supervise(child, &child_ended, clock_now() + timeout_seconds)
                                : (Outcome){CANNOT_START, false};
    sigprocmask(SIG_SETMASK, &earlier, NULL);
    return outcome;
}

char *process_read_log(const char *log)
{
    struct stat facts;
    size_t size =
        stat(log, &facts) != 0 ? 1 : (size_t)fmin((double)facts.st_size, LONGEST_LOG_READ) + 1;
    char *text = allocate(size, 1);
    system_file_read(log, text, size);
    return text;
}

char *process_output(const Words *command)
{
    enum { SECONDS = 20 };
    int file = memfd_create("output", MFD_CLOEXEC);
    Label path = label("/proc/self/fd/%d", file);
    process_run(command, path.text, SECONDS);
    char *text = process_read_log(path.text);
    close(file);
    return text;
}
