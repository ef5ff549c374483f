#include "instrument/preload/system_calls.h"

#include <errno.h>
#include <fcntl.h>
#include <stdarg.h>
#include <stdatomic.h>
#include <stdio.h>
#include <string.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <sys/uio.h>
#include <time.h>
#include <unistd.h>

#include "instrument/preload/guest.h"
#include "instrument/profile/samples.h"
#include "instrument/profile/sites.h"
#include "instrument/profile/timekeeping.h"

enum { OPENS_A_FILE = -2, REMEMBERED = 4096 };
enum { NOT_ASKED, A_FILE, NO_FILE };

// Descriptors also change in calls that are not wrapped, so an answer is used only so often.
static _Atomic uint8_t descriptor_kinds[REMEMBERED];
static _Atomic int main_thread_site = -1;

int system_call_in_progress(void)
{
    return main_thread_site;
}

static bool is_file(int descriptor)
{
    enum { KIND_BITS = 3, ONE_USE = 4 };
    struct stat facts;
    bool kept = descriptor >= 0 && descriptor < REMEMBERED;
    uint8_t kind = kept ? descriptor_kinds[descriptor] : NOT_ASKED;
    if ((kind & KIND_BITS) == NOT_ASKED || kind > UINT8_MAX - ONE_USE)
        kind = fstat(descriptor, &facts) == 0 && S_ISREG(facts.st_mode) ? A_FILE : NO_FILE;
    if (kept)
        atomic_store_explicit(&descriptor_kinds[descriptor], kind + ONE_USE, memory_order_relaxed);
    return (kind & KIND_BITS) == A_FILE;
}

// Returns 0, as a count of bytes.
static int64_t forget(int descriptor)
{
    if (descriptor >= 0 && descriptor < REMEMBERED)
        descriptor_kinds[descriptor] = NOT_ASKED;
    return 0;
}

static int descriptor_of(FILE *stream)
{
    int error = errno, descriptor = stream ? fileno_unlocked(stream) : -1;
    errno = error;
    return descriptor;
}

typedef struct {
    int site; // -1 when the call is not counted
    double begin;
} SystemCall;

static SystemCall enter(Callee *routine, int descriptor, const void *caller)
{
    SystemCall call = {-1, 0};
    int error = errno;
    if (!routine->next[ENTRY_MPI])
        routine->next[ENTRY_MPI] = next_definition(routine->name);
    if (ledger.counting && !call_in_progress.routine && ledger_may_lock() &&
        (routine->access ? descriptor == OPENS_A_FILE || is_file(descriptor) : on_main_thread)) {
        call_in_progress.routine = routine;
        ledger_lock();
        call.site = sites_find(routine, caller);
        call.begin = ledger_count_system(routine->access, +1);
        ledger_unlock();
        if (on_main_thread)
            atomic_store_explicit(&main_thread_site, call.site, memory_order_relaxed);
    }
    errno = error;
    return call;
}

static void leave(const Callee *routine, SystemCall call, int64_t bytes)
{
    if (call.site < 0)
        return;
    int error = errno;
    FileUse *use = &ledger.system_files[routine->access];
    ledger_lock();
    double end = ledger_count_system(routine->access, -1);
    if (!ledger_is_paused()) {
        sites_add(call.site, bytes > 0 ? bytes : 0, end - call.begin);
        *use = (FileUse){use->calls + 1, use->bytes + (bytes > 0 ? bytes : 0),
                         use->seconds + end - call.begin};
    }
    if (on_main_thread) {
        samples_add_system_call(call.site, call.begin, end);
        atomic_store_explicit(&main_thread_site, -1, memory_order_relaxed);
    }
    ledger_unlock();
    call_in_progress.routine = NULL;
    errno = error;
}

// The headers rename and inline these functions, so each wrapper gets its name from the assembler.
// NOLINTBEGIN(bugprone-macro-parentheses): they are lists and types
#define DECLARE(name, Result, parameters)                                                          \
    EXPORTED Result wrap_##name parameters __asm__(#name);                                         \
    Result wrap_##name parameters
#define FORWARD(function, kind_of_access, Result, parameters, arguments, descriptor, bytes)        \
    static Callee routine = {                                                                      \
        .name = #function, .kind = KIND_SYSTEM, .access = ACCESS_##kind_of_access};                \
    int used = descriptor;                                                                         \
    SystemCall call = enter(&routine, used, __builtin_return_address(0));                          \
    Result result = ((Result(*) parameters)routine.next[ENTRY_MPI])arguments;                      \
    leave(&routine, call, (int64_t)(bytes))
#define WRAP(name, access, Result, parameters, arguments, descriptor, bytes)                       \
    DECLARE(name, Result, parameters)                                                              \
    {                                                                                              \
        FORWARD(name, access, Result, parameters, arguments, descriptor, bytes);                   \
        return result;                                                                             \
    }
#define WRAP_TRANSFER(name, access, parameters, arguments)                                         \
    WRAP(name, access, ssize_t, parameters, arguments, file, result)
#define WRAP_BOTH_WIDTHS(name, access, parameters, arguments)                                      \
    WRAP_TRANSFER(name, access, parameters, arguments)                                             \
    WRAP_TRANSFER(name##64, access, parameters, arguments)
#define WRAP_OPEN(name, parameters, arguments)                                                     \
    DECLARE(name, int, parameters)                                                                 \
    {                                                                                              \
        va_list rest;                                                                              \
        va_start(rest, flags);                                                                     \
        mode_t mode =                                                                              \
            flags & O_CREAT || (flags & O_TMPFILE) == O_TMPFILE ? va_arg(rest, mode_t) : 0;        \
        va_end(rest);                                                                              \
        FORWARD(name, OTHER, int, parameters, arguments, OPENS_A_FILE, forget(result));            \
        return result;                                                                             \
    }
#define WRAP_PRINT(name, list_name, parameters, list_parameters, arguments)                        \
    WRAP(list_name, WRITE, int, list_parameters, arguments, descriptor_of(stream), result)         \
    DECLARE(name, int, parameters)                                                                 \
    {                                                                                              \
        va_list list;                                                                              \
        va_start(list, format);                                                                    \
        FORWARD(list_name, WRITE, int, list_parameters, arguments, descriptor_of(stream), result); \
        va_end(list);                                                                              \
        return result;                                                                             \
    }
// NOLINTEND(bugprone-macro-parentheses)

// clang-format off
WRAP_TRANSFER(read, READ, (int file, void *data, size_t size), (file, data, size))
WRAP_TRANSFER(__read_chk, READ, (int file, void *data, size_t size, size_t room), (file, data, size, room))
WRAP_TRANSFER(readv, READ, (int file, const struct iovec *parts, int count), (file, parts, count))
WRAP_BOTH_WIDTHS(pread, READ, (int file, void *data, size_t size, off_t at), (file, data, size, at))
WRAP_TRANSFER(__pread_chk, READ, (int file, void *data, size_t size, off_t at, size_t room), (file, data, size, at, room))
WRAP_TRANSFER(__pread64_chk, READ, (int file, void *data, size_t size, off_t at, size_t room), (file, data, size, at, room))
WRAP_BOTH_WIDTHS(preadv, READ, (int file, const struct iovec *parts, int count, off_t at), (file, parts, count, at))
WRAP_TRANSFER(write, WRITE, (int file, const void *data, size_t size), (file, data, size))
WRAP_TRANSFER(writev, WRITE, (int file, const struct iovec *parts, int count), (file, parts, count))
WRAP_BOTH_WIDTHS(pwrite, WRITE, (int file, const void *data, size_t size, off_t at), (file, data, size, at))
WRAP_BOTH_WIDTHS(pwritev, WRITE, (int file, const struct iovec *parts, int count, off_t at), (file, parts, count, at))
WRAP(fsync, WRITE, int, (int file), (file), file, 0)
WRAP(fdatasync, WRITE, int, (int file), (file), file, 0)
WRAP_OPEN(open, (const char *path, int flags, ...), (path, flags, mode))
WRAP_OPEN(open64, (const char *path, int flags, ...), (path, flags, mode))
WRAP_OPEN(openat, (int folder, const char *path, int flags, ...), (folder, path, flags, mode))
WRAP_OPEN(openat64, (int folder, const char *path, int flags, ...), (folder, path, flags, mode))
WRAP(close, OTHER, int, (int file), (file), file, forget(used))

WRAP(fopen, OTHER, FILE *, (const char *path, const char *mode), (path, mode), OPENS_A_FILE, forget(descriptor_of(result)))
WRAP(fopen64, OTHER, FILE *, (const char *path, const char *mode), (path, mode), OPENS_A_FILE, forget(descriptor_of(result)))
WRAP(fclose, OTHER, int, (FILE *stream), (stream), descriptor_of(stream), forget(used))
WRAP(fflush, WRITE, int, (FILE *stream), (stream), descriptor_of(stream), 0)
WRAP(fread, READ, size_t, (void *data, size_t size, size_t count, FILE *stream), (data, size, count, stream), descriptor_of(stream), result * size)
WRAP(__fread_chk, READ, size_t, (void *data, size_t room, size_t size, size_t count, FILE *stream), (data, room, size, count, stream), descriptor_of(stream), result * size)
WRAP(fgets, READ, char *, (char *line, int size, FILE *stream), (line, size, stream), descriptor_of(stream), result ? strlen(result) : 0)
WRAP(fwrite, WRITE, size_t, (const void *data, size_t size, size_t count, FILE *stream), (data, size, count, stream), descriptor_of(stream), result * size)
WRAP(fputs, WRITE, int, (const char *text, FILE *stream), (text, stream), descriptor_of(stream), result < 0 ? 0 : strlen(text))
WRAP_PRINT(fprintf, vfprintf, (FILE *stream, const char *format, ...), (FILE *stream, const char *format, va_list list), (stream, format, list))
WRAP_PRINT(__fprintf_chk, __vfprintf_chk, (FILE *stream, int level, const char *format, ...), (FILE *stream, int level, const char *format, va_list list), (stream, level, format, list))

WRAP(sleep, NONE, unsigned, (unsigned seconds), (seconds), -1, 0)
WRAP(usleep, NONE, int, (unsigned microseconds), (microseconds), -1, 0)
WRAP(nanosleep, NONE, int, (const struct timespec *time, struct timespec *left), (time, left), -1, 0)
WRAP(clock_nanosleep, NONE, int, (clockid_t clock, int flags, const struct timespec *time, struct timespec *left), (clock, flags, time, left), -1, 0)
// clang-format on

// A loop that yields between its polls is still waiting in MPI.
DECLARE(sched_yield, int, (void))
{
    static Callee routine = {.name = "sched_yield", .kind = KIND_SYSTEM};
    bool spinning = on_main_thread && !call_in_progress.routine && ledger_is_spinning();
    if (spinning)
        call_in_progress.routine = &routine;
    int result = (int)syscall(SYS_sched_yield);
    if (spinning) {
        ledger_spin_on();
        call_in_progress.routine = NULL;
    }
    return result;
}
