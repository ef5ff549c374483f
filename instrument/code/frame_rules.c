#include "instrument/code/frame_rules.h"

#include <dwarf.h>
#include <elfutils/libdwfl.h>
#include <stdlib.h>
#include <string.h>
#include <sys/auxv.h>
#include <unistd.h>

#include "instrument/code/objects.h"
#include "instrument/region.h"

// DWARF's numbers.
#if defined(__x86_64__)
enum { FRAME_POINTER = 6, STACK_POINTER = 7 };
#else
enum { FRAME_POINTER = 29, STACK_POINTER = 31 };
#endif
enum { KEPT_RULES = 1 << 12 };

static Dwfl *session;
static uintptr_t lowest, highest;
// Innermost frames have their own table, since their many addresses would crowd the callers out.
static FrameRule rules[2][KEPT_RULES];

// Unwinding needs only the tables that are loaded with the code.
static int no_debug_file(Dwfl_Module *module, void **data, const char *name, Dwarf_Addr base,
                         const char *file, const char *link, GElf_Word checksum, char **found)
{
    (void)module, (void)data, (void)name, (void)base, (void)file, (void)link, (void)checksum,
        (void)found;
    return -1;
}

// A module's user data points at its kind.
static int classify(Dwfl_Module *module, void **data, const char *path, Dwarf_Addr begin,
                    void *has_news)
{
    static CodeKind kinds[] = {CODE_UNKNOWN, CODE_PROGRAM, CODE_LIBRARY, CODE_RUNTIME};
    Dwfl_Module *executable = dwfl_addrmodule(session, getauxval(AT_ENTRY));
    const char *program = dwfl_module_info(executable, 0, 0, 0, 0, 0, 0, 0);
    Dwarf_Addr end;
    dwfl_module_info(module, 0, 0, &end, 0, 0, 0, 0);
    lowest = lowest && lowest < begin ? lowest : begin;
    highest = highest > end ? highest : end;
    *(bool *)has_news |= !*data;
    *data = &kinds[object_is_runtime(path)                           ? CODE_RUNTIME
                   : object_is_program(path, program ? program : "") ? CODE_PROGRAM
                                                                     : CODE_LIBRARY];
    return DWARF_CB_OK;
}

bool frame_rules_refresh(void)
{
    static const Dwfl_Callbacks FILES = {.find_elf = dwfl_linux_proc_find_elf,
                                         .find_debuginfo = no_debug_file};
    // Generated code is in no object, so looking in vain gets ever rarer.
    static double allowed_at, interval = 1e-3;
    bool has_news = false;
    if (clock_now() < allowed_at || (!session && !(session = dwfl_begin(&FILES))))
        return false;
    dwfl_report_begin(session);
    dwfl_linux_proc_report(session, getpid());
    dwfl_report_end(session, NULL, NULL);
    dwfl_getmodules(session, classify, &has_news, 0);
    if (has_news)
        memset(rules, 0, sizeof rules);
    else if (interval < 1)
        interval *= 2;
    allowed_at = clock_now() + interval;
    return has_news;
}

void frame_rules_release(void)
{
    dwfl_end(session);
    session = NULL;
}

// elfutils also answers for the gap after a module.
static Dwfl_Module *module_at(uintptr_t address, Owner *owner)
{
    Dwfl_Module *module = session ? dwfl_addrmodule(session, address) : NULL;
    Dwarf_Addr end = 0;
    void **data = NULL;
    dwfl_module_info(module, &data, 0, &end, 0, 0, 0, 0);
    bool holds = module && address < end && *data;
    *owner = holds ? (Owner){module, *(CodeKind *)*data} : (Owner){NULL, CODE_UNKNOWN};
    return holds ? module : NULL;
}

Owner owner_of(uintptr_t address)
{
    Owner owner;
    module_at(address, &owner);
    return owner;
}

static Saved saved_register(Dwarf_Frame *frame, int number)
{
    Dwarf_Op room[3], *steps;
    size_t count;
    if (dwarf_frame_register(frame, number, room, &steps, &count) != 0)
        return (Saved){SAVED_UNKNOWN, 0};
    if (count == 0)
        return (Saved){steps ? SAVED_NOWHERE : SAVED_IN_REGISTER, 0};
    bool is_offset =
        count == 2 && steps[0].atom == DW_OP_call_frame_cfa && steps[1].atom == DW_OP_plus_uconst;
    return is_offset ? (Saved){SAVED_ON_STACK, (int32_t)steps[1].number}
                     : (Saved){SAVED_UNKNOWN, 0};
}

static void read_table(FrameRule *rule, Dwfl_Module *module)
{
    Dwarf_Addr bias;
    Dwarf_CFI *table = dwfl_module_eh_cfi(module, &bias);
    Dwarf_Frame *frame;
    Dwarf_Op *top;
    size_t count;
    if (!table || dwarf_cfi_addrframe(table, rule->address - bias, &frame) != 0)
        return;
    if (dwarf_frame_cfa(frame, &top, &count) == 0 && count == 1 && top->atom == DW_OP_bregx) {
        rule->top = top->number == STACK_POINTER   ? TOP_FROM_STACK_POINTER
                    : top->number == FRAME_POINTER ? TOP_FROM_FRAME_POINTER
                                                   : TOP_UNKNOWN;
        rule->top_offset = (int32_t)top->number2;
    }
    rule->return_address = saved_register(frame, dwarf_frame_info(frame, NULL, NULL, NULL));
    rule->frame_pointer = saved_register(frame, FRAME_POINTER);
    free(frame);
}

// A slot of the linkage table that leads to another object has been bound, and will not change.
static void read_call(FrameRule *rule)
{
    rule->call = call_before(rule->address + 1);
    uintptr_t target = rule->call.function ? call_target(&rule->call) : 0;
    if (target && owner_of(target).id != rule->owner.id)
        rule->call = (CallInstruction){true, target, 0};
}

static FrameRule rule_for(uintptr_t address, bool is_caller)
{
    FrameRule rule = {.address = address};
    if (address < lowest || address >= highest)
        return rule;
    FrameRule *kept = &rules[is_caller][key_mix(0, address) % KEPT_RULES];
    if (kept->address == address)
        return *kept;
    Dwfl_Module *module = module_at(address, &rule.owner);
    if (!module)
        return rule;
    read_table(&rule, module);
    if (is_caller)
        read_call(&rule);
    return *kept = rule;
}

FrameRule frame_rule_at(uintptr_t address)
{
    return rule_for(address, false);
}

FrameRule frame_rule_of_caller(uintptr_t return_address)
{
    return rule_for(return_address - 1, true);
}
