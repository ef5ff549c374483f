// MPI programs that print what a guest might disturb, to be compared with a run without one.
// Usage: observer NAME
#include <dlfcn.h>
#include <errno.h>
#include <fcntl.h>
#include <mpi.h>
#include <pthread.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>
#include <unistd.h>

#define WORLD MPI_COMM_WORLD
#define SHOW(value) show(#value, (long)(value))

static int rank, ranks;
static volatile double sink;

static void show(const char *name, long value)
{
    if (rank == 0)
        printf("%s: %ld\n", name, value);
}

static void burn(double seconds)
{
    for (clock_t end = clock() + (clock_t)(seconds * CLOCKS_PER_SEC); clock() < end;)
        for (int turn = 0; turn < 50000; turn++)
            sink = sink * 0.5 + 1;
}

// A message that is waiting must survive the call, and so must one that has been fetched.
#define KEEPS_ERRORS(...)                                                                          \
    for (int fetched = 0; fetched < 2; fetched++) {                                                \
        dlopen("/no/such/plug-in", RTLD_NOW);                                                      \
        const char *message = fetched ? dlerror() : NULL;                                          \
        errno = EDOM;                                                                              \
        __VA_ARGS__;                                                                               \
        int error = errno;                                                                         \
        message = fetched ? message : dlerror();                                                   \
        show(#__VA_ARGS__, error == EDOM && message && strstr(message, "/no/such/plug-in"));       \
    }

static void team_with_task(void)
{
#pragma omp parallel num_threads(2)
    {
#pragma omp task
        sink = 1;
#pragma omp barrier
    }
}

static void errors(void)
{
    char text[8] = "";
    int file = -1;
    KEEPS_ERRORS(fputs("x", stderr));
    KEEPS_ERRORS(fprintf(stderr, "%d\n", rank));
    KEEPS_ERRORS(file = open("data", O_CREAT | O_RDWR, 0666));
    KEEPS_ERRORS(sink = (double)write(file, text, sizeof text));
    KEEPS_ERRORS(sink = (double)pread(file, text, sizeof text, 0));
    KEEPS_ERRORS(usleep(1));
    KEEPS_ERRORS(signal(SIGUSR2, SIG_IGN));
    KEEPS_ERRORS(MPI_Barrier(WORLD));
    KEEPS_ERRORS(MPI_Pcontrol(1, "region"));
    KEEPS_ERRORS(MPI_Comm_set_errhandler(WORLD, MPI_ERRORS_RETURN));
    KEEPS_ERRORS(team_with_task());
    KEEPS_ERRORS(burn(0.02));
}

static volatile sig_atomic_t handled;

static void count_signal(int number)
{
    handled += number > 0;
}

static void *change_user(void *unused)
{
    SHOW(setuid(getuid()));
    return unused;
}

static void signals(void)
{
    struct sigaction action;
    sigset_t all, earlier, pending;
    pthread_t other;
    sigaction(SIGURG, NULL, &action);
    SHOW(action.sa_handler == SIG_DFL);
    sigaction(SIGINT, NULL, &action);
    SHOW(action.sa_handler == SIG_DFL || action.sa_handler == SIG_IGN);
    SHOW(signal(SIGTERM, count_signal) == SIG_DFL);
    for (int number = 1; number <= SIGRTMAX; number++)
        signal(number, count_signal);
    burn(0.1);
    SHOW(handled);
    raise(SIGURG);
    SHOW(handled);
    sigfillset(&all);
    sigprocmask(SIG_BLOCK, &all, &earlier);
    burn(0.1);
    sigpending(&pending);
    SHOW(sigisemptyset(&pending));
    SHOW(sigtimedwait(&all, NULL, &(struct timespec){0, 0}));
    sigprocmask(SIG_SETMASK, &earlier, NULL);
    for (int number = 1; number <= SIGRTMAX; number++)
        signal(number, SIG_DFL);
    burn(0.1);
    pthread_create(&other, NULL, change_user, NULL);
    pthread_join(other, NULL);
}

static int class_of(int code)
{
    MPI_Error_class(code, &code);
    return code;
}

static void count_error(MPI_Comm *comm, int *code, ...)
{
    (void)comm, (void)code;
    handled++;
}

static void pass_bad_arguments(MPI_Comm comm)
{
    int data[8] = {0}, counts[] = {1, 1};
    MPI_Datatype garbage = MPI_Type_f2c(12345);
    SHOW(class_of(MPI_Send(data, 1, garbage, 0, 0, comm)));
    SHOW(class_of(MPI_Send(data, 1, MPI_INT, 99, 0, comm)));
    SHOW(class_of(MPI_Bcast(data, -1, MPI_INT, 0, comm)));
    SHOW(class_of(
        MPI_Gatherv(MPI_IN_PLACE, 1, MPI_INT, data, counts, counts, MPI_INT, 1 << 30, comm)));
}

static void bad_calls(void)
{
    MPI_Comm own, early;
    MPI_Errhandler counter;
    int data[8] = {0};
    MPI_Comm_dup(WORLD, &own);
    MPI_Comm_dup(WORLD, &early);
    MPI_Comm_set_errhandler(own, MPI_ERRORS_RETURN);
    pass_bad_arguments(own);
    MPI_Comm_create_errhandler(count_error, &counter);
    for (int round = 0; round < 2; round++) {
        MPI_Comm_set_errhandler(WORLD, round ? MPI_ERRORS_RETURN : counter);
#ifdef MPICH_NUMVERSION
        // These have no handlers of their own, and so follow the world's.
        pass_bad_arguments(early);
        pass_bad_arguments(MPI_COMM_SELF);
#endif
        pass_bad_arguments(WORLD);
        SHOW(class_of(MPI_Barrier(MPI_Comm_f2c(12345))));
        SHOW(class_of(MPI_Scatter(data, 1, MPI_INT, data + 4, 1, MPI_INT, 0, MPI_COMM_NULL)));
        SHOW(class_of(MPI_Win_fence(0, MPI_Win_f2c(12345))));
        SHOW(class_of(MPI_Request_free(NULL)));
        SHOW(handled);
    }
}

static void communicators(void)
{
    MPI_Comm copy;
    int count = 0;
    MPI_Comm_set_errhandler(WORLD, MPI_ERRORS_RETURN);
    while (count < 5000 && MPI_Comm_dup(MPI_COMM_SELF, &copy) == MPI_SUCCESS)
        count++;
    SHOW(count);
    MPI_Barrier(WORLD);
}

static int send_farewell(MPI_Comm comm, int keyval, void *value, void *extra)
{
    (void)comm, (void)keyval, (void)value, (void)extra;
    return MPI_Send(&ranks, 1, MPI_INT, 0, 5, WORLD);
}

// Rank 1 sends from inside MPI_Finalize. It also leaves a receive open, which any message would
// meet.
static void farewell(void)
{
    int keyval, number = 0;
    MPI_Comm_create_keyval(MPI_COMM_NULL_COPY_FN, send_farewell, &keyval, NULL);
    if (rank == 1) {
        MPI_Comm_set_attr(MPI_COMM_SELF, keyval, NULL);
#if !defined(MPICH_NUMVERSION) || MPICH_NUMVERSION < 40100000
        MPI_Irecv(NULL, 0, MPI_INT, MPI_ANY_SOURCE, MPI_ANY_TAG, WORLD, &(MPI_Request){0});
#endif
    } else {
        MPI_Recv(&number, 1, MPI_INT, 1, 5, WORLD, MPI_STATUS_IGNORE);
    }
    SHOW(number);
}

// Any message or collective of a guest's would be taken for one of these.
static void wildcards(void)
{
    MPI_Request request;
    MPI_Comm copy;
    int mine = rank + 1, theirs = 0;
    MPI_Sendrecv(&mine, 1, MPI_INT, (rank + 1) % ranks, 0, &theirs, 1, MPI_INT, MPI_ANY_SOURCE,
                 MPI_ANY_TAG, WORLD, MPI_STATUS_IGNORE);
    MPI_Iallreduce(MPI_IN_PLACE, &theirs, 1, MPI_INT, MPI_SUM, WORLD, &request);
    MPI_Wait(&request, MPI_STATUS_IGNORE);
    MPI_Comm_dup(WORLD, &copy);
    MPI_Comm_free(&copy);
    SHOW(theirs);
}

#if MPI_VERSION >= 4
static MPI_Session session;

static void sessions(void)
{
    MPI_Group group;
    MPI_Comm comm;
    int sum = 1;
    MPI_Session_init(MPI_INFO_NULL, MPI_ERRORS_RETURN, &session);
    MPI_Group_from_session_pset(session, "mpi://WORLD", &group);
    MPI_Comm_create_from_group(group, "observer", MPI_INFO_NULL, MPI_ERRORS_RETURN, &comm);
    MPI_Comm_rank(comm, &rank);
    MPI_Allreduce(MPI_IN_PLACE, &sum, 1, MPI_INT, MPI_SUM, comm);
    SHOW(sum);
    pass_bad_arguments(comm);
    MPI_Comm_free(&comm);
    MPI_Group_free(&group);
}
#endif

int main(int argc, char **argv)
{
    static const struct {
        const char *name;
        void (*run)(void);
    } PROGRAMS[] = {{"errors", errors},       {"signals", signals},
                    {"bad_calls", bad_calls}, {"communicators", communicators},
                    {"farewell", farewell},   {"wildcards", wildcards}};
    int errno_at_start = errno;
    const char *message_at_start = dlerror(), *name = argv[1];
    if (strcmp(name, "only_sessions") != 0) {
        MPI_Init(&argc, &argv);
        MPI_Comm_rank(WORLD, &rank);
        MPI_Comm_size(WORLD, &ranks);
    }
    if (strcmp(name, "errors") == 0) {
        SHOW(errno_at_start);
        SHOW(message_at_start != NULL);
    }
    for (size_t i = 0; i < sizeof PROGRAMS / sizeof *PROGRAMS; i++)
        if (strcmp(name, PROGRAMS[i].name) == 0)
            PROGRAMS[i].run();
#if MPI_VERSION >= 4
    if (strstr(name, "sessions"))
        sessions();
#endif
    int outcome = ranks > 0 ? MPI_Finalize() : 0;
#if MPI_VERSION >= 4
    if (strstr(name, "sessions"))
        outcome |= MPI_Session_finalize(&session);
#endif
    return outcome;
}
