#include "instrument/code/unwinder.h"

#include <elfutils/libdwfl.h>
#include <string.h>
#include <unistd.h>

#include "instrument/code/objects.h"

#if defined(__x86_64__)
enum { REGISTERS = 17 };
#else
enum { REGISTERS = 32 };
#endif
enum { MOST_FRAMES = 24, MOST_SURVEYS = 32 };

static Dwfl *session;
static struct {
    const Capture *capture;
    Dwfl_Module *library;
    uintptr_t caller;
    int frames;
} walk;

static pid_t only_thread(Dwfl *unused, void *argument, void **thread)
{
    (void)unused, (void)argument;
    if (*thread)
        return 0;
    *thread = &walk;
    return getpid();
}

static bool read_word(Dwfl *unused, Dwarf_Addr address, Dwarf_Word *word, void *argument)
{
    (void)unused, (void)argument;
    uint64_t offset = address - walk.capture->stack_begin, bytes = walk.capture->stack_bytes;
    return offset < bytes && offset + sizeof *word <= bytes &&
           memcpy(word, walk.capture->stack + offset, sizeof *word);
}

static bool give_registers(Dwfl_Thread *thread, void *argument)
{
    (void)argument;
    dwfl_thread_state_register_pc(thread, walk.capture->address);
    return dwfl_thread_state_registers(thread, 0, REGISTERS, walk.capture->registers);
}

static int visit_frame(Dwfl_Frame *frame, void *argument)
{
    Dwarf_Addr address;
    (void)argument;
    Dwfl_Module *module = dwfl_frame_pc(frame, &address, NULL) && walk.frames++ < MOST_FRAMES
                              ? dwfl_addrmodule(session, address)
                              : NULL;
    if (module && (module == walk.library ||
                   object_is_runtime(dwfl_module_info(module, 0, 0, 0, 0, 0, 0, 0))))
        return DWARF_CB_OK;
    walk.caller = module ? address - 1 : 0;
    return DWARF_CB_ABORT;
}

// Unwinding needs only the tables that are loaded with the code.
static int no_debug_file(Dwfl_Module *module, void **data, const char *name, Dwarf_Addr base,
                         const char *file, const char *link, GElf_Word checksum, char **found)
{
    (void)module, (void)data, (void)name, (void)base, (void)file, (void)link, (void)checksum,
        (void)found;
    return -1;
}

static void survey_process(void)
{
    static const Dwfl_Callbacks FILES = {.find_elf = dwfl_linux_proc_find_elf,
                                         .find_debuginfo = no_debug_file};
    static const Dwfl_Thread_Callbacks THREAD = {.next_thread = only_thread,
                                                 .memory_read = read_word,
                                                 .set_initial_registers = give_registers};
    unwinder_release();
    session = dwfl_begin(&FILES);
    if (!session)
        return;
    dwfl_linux_proc_report(session, getpid());
    dwfl_report_end(session, NULL, NULL);
    dwfl_attach_state(session, NULL, getpid(), &THREAD, NULL);
}

static Dwfl_Module *module_at(uintptr_t address)
{
    return session ? dwfl_addrmodule(session, address) : NULL;
}

uintptr_t unwinder_caller(const Capture *capture)
{
    static int surveys;
    // An unknown address may be in a library that has been loaded since.
    if (!module_at(capture->address) && surveys++ < MOST_SURVEYS)
        survey_process();
    walk.capture = capture;
    walk.library = module_at(capture->address);
    walk.caller = walk.frames = 0;
    if (walk.library)
        dwfl_getthread_frames(session, getpid(), visit_frame, NULL);
    return walk.caller;
}

void unwinder_release(void)
{
    dwfl_end(session);
    session = NULL;
}
