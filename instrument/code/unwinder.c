#include "instrument/code/unwinder.h"

#include "instrument/code/frame_rules.h"

enum { MOST_FRAMES = 128, MOST_SCANS = 4, CONVINCING_FRAMES = 3, WORD = sizeof(uintptr_t) };
static const uintptr_t SMALLEST_ADDRESS = 1 << 16;
// AArch64 may sign a return address in its high bits.
static const uintptr_t ADDRESS_BITS = (uintptr_t)(((uint64_t)1 << 48) - 1);

typedef struct {
    const Capture *capture;
    FrameRule frames[MOST_FRAMES]; // innermost first
    int depth;
    Registers registers; // of the last frame
    bool met_unknown_code;
} Walk;

typedef enum {
    WALK_ENDED,  // at the end of the stack, or of the copy
    WALK_STUCK,  // at a frame for which the tables have no rule that can be used
    WALK_BROKEN, // at something that is no return address, so an earlier rule or guess was wrong
} Progress;

// Past the copy only the living stack is left, whose outer frames seldom change.
static uintptr_t word_at(const Capture *capture, uintptr_t address)
{
    uintptr_t word = 0, index = (address - capture->registers.stack_pointer) / WORD;
    if (index < capture->words)
        return capture->stack[index];
    memory_peek(&word, address, sizeof word);
    return word;
}

// On its way out a function has popped what its rule still places below the stack pointer.
static uintptr_t restored(const Walk *walk, Saved saved, uintptr_t top, uintptr_t present)
{
    uintptr_t place = top + (uintptr_t)(intptr_t)saved.offset;
    if (saved.how == SAVED_ON_STACK && place >= walk->registers.stack_pointer)
        return word_at(walk->capture, place);
    return saved.how == SAVED_UNKNOWN ? 0 : present;
}

// The frame of the program that is nearest to the captured address, or the depth if none is.
static int program_level(const Walk *walk)
{
    int level = 0;
    while (level < walk->depth && walk->frames[level].owner.kind != CODE_PROGRAM)
        level++;
    return level;
}

// Only the entry point of the executable has no caller, and it calls no library but the C one.
static bool skips_the_program(const Walk *walk)
{
    int level = program_level(walk);
    return level < walk->depth && walk->frames[level].return_address.how == SAVED_NOWHERE;
}

static bool may_have_called(const FrameRule *caller, const FrameRule *callee)
{
    uintptr_t target = call_target(&caller->call);
    return !target || owner_of(target).id == callee->owner.id;
}

static Progress follow_tables(Walk *walk)
{
    uintptr_t copy_end = walk->capture->registers.stack_pointer + WORD * walk->capture->words;
    for (Registers *now = &walk->registers;;) {
        const FrameRule *rule = &walk->frames[walk->depth - 1];
        uintptr_t base = rule->top == TOP_FROM_STACK_POINTER   ? now->stack_pointer
                         : rule->top == TOP_FROM_FRAME_POINTER ? now->frame_pointer
                                                               : 0;
        uintptr_t top = base + (uintptr_t)(intptr_t)rule->top_offset;
        bool is_full = walk->depth == MOST_FRAMES;
        if (rule->return_address.how == SAVED_NOWHERE ||
            (is_full && program_level(walk) >= MOST_FRAMES - 1))
            return WALK_ENDED;
        if (base < now->stack_pointer || top < now->stack_pointer)
            return WALK_STUCK;
        if (top > copy_end && program_level(walk) < walk->depth)
            return WALK_ENDED;
        uintptr_t address = restored(walk, rule->return_address, top, now->link) & ADDRESS_BITS;
        FrameRule caller = frame_rule_of_caller(address);
        walk->met_unknown_code |=
            !caller.owner.id && address > SMALLEST_ADDRESS && call_before(address).found;
        // A library's function may end by jumping into another library, but not into the program.
        if (!caller.call.found ||
            (rule->owner.kind == CODE_PROGRAM && caller.owner.id != rule->owner.id &&
             caller.call.function && !may_have_called(&caller, rule)))
            return WALK_BROKEN;
        *now = (Registers){address, top,
                           restored(walk, rule->frame_pointer, top, now->frame_pointer), 0};
        // Frames that do not fit are still followed, to see that the walk was right.
        walk->depth += !is_full;
        walk->frames[walk->depth - 1] = caller;
    }
}

// The caller's frame pointer is still in its register, or the kernel has saved it: where that
// register points, or with the others that it pushed under the return address.
static uintptr_t guess_frame_pointer(const Capture *capture, Registers lost, size_t return_index,
                                     int guess)
{
    if (guess == 0)
        return lost.frame_pointer;
    if (guess == 1)
        return word_at(capture, lost.frame_pointer);
    return return_index >= (size_t)guess - 1 ? capture->stack[return_index - (size_t)guess + 1] : 0;
}

// Kernels in assembly, such as OpenBLAS's, move the stack pointer without telling the tables. Their
// return address is the first word on the stack from which the tables lead on. Words that earlier
// calls left behind lead to rubbish. A runtime's call through a pointer would fit any kernel, and
// taking it would skip the frames between.
static Progress scan_for_caller(Walk *walk)
{
    enum { GUESSES = 8 };
    const Capture *capture = walk->capture;
    Registers lost = walk->registers;
    int depth = walk->depth;
    for (size_t index = (lost.stack_pointer - capture->registers.stack_pointer) / WORD;
         index < capture->words; index++) {
        uintptr_t address = capture->stack[index];
        // Most words are numbers.
        if (address < SMALLEST_ADDRESS || address > ADDRESS_BITS)
            continue;
        FrameRule caller = frame_rule_of_caller(address);
        if (!caller.call.found || !may_have_called(&caller, &walk->frames[depth - 1]) ||
            caller.return_address.how == SAVED_NOWHERE ||
            (caller.owner.kind == CODE_RUNTIME &&
             walk->frames[depth - 1].owner.kind != CODE_RUNTIME))
            continue;
        for (int guess = 0; guess < GUESSES; guess++) {
            walk->frames[depth] = caller;
            walk->depth = depth + 1;
            walk->registers =
                (Registers){address, capture->registers.stack_pointer + WORD * (index + 1),
                            guess_frame_pointer(capture, lost, index, guess), 0};
            Progress progress = follow_tables(walk);
            if ((progress == WALK_ENDED && !skips_the_program(walk)) ||
                (progress == WALK_STUCK && walk->depth >= depth + CONVINCING_FRAMES))
                return progress;
        }
    }
    walk->depth = depth;
    return WALK_BROKEN;
}

static void unwind(Walk *walk)
{
    walk->registers = walk->capture->registers;
    walk->frames[0] = frame_rule_at(walk->registers.address);
    walk->depth = 1;
    walk->met_unknown_code = !walk->frames[0].owner.id;
    if (walk->frames[0].owner.kind == CODE_PROGRAM)
        return;
    Progress progress = follow_tables(walk);
    if (progress == WALK_BROKEN) {
        walk->registers = walk->capture->registers;
        walk->depth = 1;
        progress = WALK_STUCK;
    }
    for (int scans = 0;
         scans < MOST_SCANS && progress == WALK_STUCK && program_level(walk) == walk->depth;
         scans++)
        progress = scan_for_caller(walk);
}

static const void *own_id(void)
{
    return owner_of((uintptr_t)own_id).id;
}

// The profiler stands between a program and its ScaLAPACK, and must not show there.
static void drop_own_frames(Walk *walk)
{
    const void *own = own_id();
    int kept = 1;
    for (int level = 1; level < walk->depth; level++)
        if (walk->frames[level].owner.id != own)
            walk->frames[kept++] = walk->frames[level];
    walk->depth = kept;
}

static uintptr_t caller_of_library(const Walk *walk)
{
    for (const FrameRule *frame = walk->frames + 1; frame < walk->frames + walk->depth; frame++)
        if (frame->owner.id != walk->frames[0].owner.id && frame->owner.kind != CODE_RUNTIME)
            return frame->address;
    return 0;
}

// The call names the function. One through a register leaves only the frame beneath it.
static uintptr_t entry_from(const FrameRule *caller, const FrameRule *callee)
{
    uintptr_t target = call_target(&caller->call);
    Owner owner = owner_of(target);
    if (owner.id && owner.id != caller->owner.id && owner.id != own_id())
        return owner.kind == CODE_LIBRARY ? target : 0;
    return callee->owner.kind == CODE_LIBRARY ? callee->address : 0;
}

Trail unwinder_follow(const Capture *capture)
{
    static Walk walk;
    walk.capture = capture;
    unwind(&walk);
    if (walk.met_unknown_code && frame_rules_refresh())
        unwind(&walk);
    drop_own_frames(&walk);
    int level = program_level(&walk);
    Trail trail = {.complete = level < walk.depth && !skips_the_program(&walk),
                   .caller = caller_of_library(&walk)};
    for (; trail.complete && level > 0 && trail.entry_count < MOST_ENTRIES; level--) {
        const FrameRule *caller = &walk.frames[level], *callee = caller - 1;
        if (caller->owner.id == callee->owner.id || caller->owner.kind == CODE_RUNTIME)
            continue;
        uintptr_t entry = entry_from(caller, callee);
        if (entry)
            trail.entries[trail.entry_count++] = entry;
        // What MPI or a runtime loads for itself is not the program's library.
        else if (trail.entry_count == 0)
            break;
    }
    return trail;
}
