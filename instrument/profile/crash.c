// Whatever needs formatting or allocation is prepared beforehand. The handler only copies bytes
// and makes system calls.
#include "instrument/profile/crash.h"

#include <execinfo.h>
#include <fcntl.h>
#include <signal.h>
#include <stdatomic.h>
#include <string.h>
#include <unistd.h>

#include "instrument/base/output_file.h"
#include "instrument/base/system_file.h"
#include "instrument/base/text.h"
#include "instrument/code/capture.h"
#include "instrument/machine/cpu.h"
#include "instrument/machine/interrupt.h"
#include "instrument/profile/ledger.h"
#include "instrument/profile/routine.h"

enum { FRAMES = 48, SECONDS_TO_REPORT = 5 };

static const struct {
    int number;
    const char *name;
} SIGNALS[] = {{SIGILL, "SIGILL (illegal instruction)"},
               {SIGSEGV, "SIGSEGV (invalid memory access)"},
               {SIGBUS, "SIGBUS (bus error)"},
               {SIGFPE, "SIGFPE (arithmetic error)"}};

static char heading[400], illegal_instruction_advice[800], report[4096];
static size_t report_length;

static void add(const char *text)
{
    while (*text && report_length < sizeof report)
        report[report_length++] = *text++;
}

static void add_number(uint64_t number, unsigned base)
{
    char digits[24] = "", *first = digits + sizeof digits - 1;
    do
        *--first = "0123456789abcdef"[number % base];
    while ((number /= base) > 0);
    add(first);
}

static void send_report(void)
{
    if (write(STDERR_FILENO, report, report_length) >= 0)
        report_length = 0;
}

static uintptr_t parse_hex(const char **text)
{
    uintptr_t value = 0;
    for (; (**text >= '0' && **text <= '9') || (**text >= 'a' && **text <= 'f'); ++*text)
        value = value * 16 + (uintptr_t)(**text <= '9' ? **text - '0' : **text - 'a' + 10);
    ++*text;
    return value;
}

static void add_library_at(uintptr_t address)
{
    static char line[1024];
    const char *library = "unknown";
    int maps = open("/proc/self/maps", O_RDONLY);
    size_t length = 0;
    for (char c; maps >= 0 && read(maps, &c, 1) == 1;) {
        if (c != '\n') {
            line[length] = c;
            length += length + 1 < sizeof line;
            continue;
        }
        line[length] = '\0';
        length = 0;
        const char *cursor = line;
        uintptr_t begin = parse_hex(&cursor), end = parse_hex(&cursor);
        if (address >= begin && address < end && strchr(line, '/')) {
            library = strchr(line, '/');
            break;
        }
    }
    add(library);
}

static void describe_crash(int number, const siginfo_t *details, uintptr_t instruction)
{
    add(heading);
    for (int i = 0; i < COUNT_OF(SIGNALS); i++)
        add(SIGNALS[i].number == number ? SIGNALS[i].name : "");
    if (details->si_code <= 0) {
        add(", sent by process ");
        add_number((uint64_t)details->si_pid, 10);
    } else {
        add(" at address 0x");
        add_number((uintptr_t)details->si_addr, 16);
    }
    add("\n  phase: ");
    add(ledger.regions[ledger.current].name);
    add("\n  MPI call: ");
    add(call_in_progress.routine ? call_in_progress.routine->name : "none in progress");
    if (call_in_progress.routine) {
        add(", ");
        add_number((uint64_t)call_in_progress.bytes, 10);
        add(" bytes");
    }
    add("\n  library: ");
    add_library_at(instruction);
    add("\n");
    if (number == SIGILL)
        add(illegal_instruction_advice);
    if (number == SIGBUS)
        add("  likely cure: if /dev/shm is full, enlarge it or set summa.transport = mpi\n");
    add("  symbol: ");
}

static void on_crash(int number, siginfo_t *details, void *context)
{
    static atomic_flag reporting = ATOMIC_FLAG_INIT;
    void *instruction = (void *)context_registers(context).address; // NOLINT: it is one
    void *frames[FRAMES];
    while (atomic_flag_test_and_set(&reporting))
        pause();
    // Should unwinding block on a lock that the crash left held, SIGALRM still ends the process.
    alarm(SECONDS_TO_REPORT);
    output_files_abandon();
    describe_crash(number, details, (uintptr_t)instruction);
    send_report();
    backtrace_symbols_fd(&instruction, 1, STDERR_FILENO);
    add("  backtrace:\n");
    send_report();
    backtrace_symbols_fd(frames, backtrace(frames, FRAMES), STDERR_FILENO);
    interrupt_end_job(number);
    sigaction(number, &(struct sigaction){.sa_handler = SIG_DFL}, NULL);
    raise(number);
}

static void prepare_advice(void)
{
    const unsigned all = EXTENSION_AVX | EXTENSION_FMA | EXTENSION_AVX2 | EXTENSION_AVX512;
    Extensions extensions = extensions_of(cpu_registers());
    char absent[40], disabled[40];
    extensions_text(all & ~extensions.present, absent, sizeof absent);
    extensions_text(extensions.present & ~extensions.usable, disabled, sizeof disabled);
    snprintf(illegal_instruction_advice, sizeof illegal_instruction_advice,
             "  unusable extensions here: not in the CPU: %s; not enabled by the OS: %s\n"
             "  likely cure: %srebuild that library for this CPU (without -march=native), or make "
             "it choose older instructions, and run gridmul doctor on this node\n",
             absent, disabled,
             extensions.present != extensions.usable
                 ? "update this node's kernel so that it enables them, or "
                 : "");
}

void crash_handlers_install(int rank)
{
    static char stack[1 << 16];
    void *frame;
    // The first call loads the unwinder, which allocates.
    backtrace(&frame, 1);
    snprintf(heading, sizeof heading, "gridmul: rank %d on host %s crashed with ", rank,
             host_name());
    prepare_advice();
    stack_t current;
    if (sigaltstack(NULL, &current) == 0 && current.ss_flags & SS_DISABLE)
        sigaltstack(&(stack_t){.ss_sp = stack, .ss_size = sizeof stack}, NULL);
    struct sigaction action = {.sa_sigaction = on_crash, .sa_flags = SA_SIGINFO | SA_ONSTACK};
    for (int i = 0; i < COUNT_OF(SIGNALS); i++)
        sigaddset(&action.sa_mask, SIGNALS[i].number);
    for (int i = 0; i < COUNT_OF(SIGNALS); i++)
        sigaction(SIGNALS[i].number, &action, NULL);
}
