#include "instrument/code/stacks.h"

#include <stdbool.h>
#include <string.h>
#include <unwind.h>

#include "instrument/region.h"

enum { CAPACITY = 1 << 14 };

// A node of a tree whose paths are stacks.
typedef struct Step {
    uintptr_t value;
    const struct Step *parent;
    struct Step *latest_child;
    const uintptr_t *next_place; // NULL where the stack ends
    int name;
} Step;

static Step steps[CAPACITY / 2];
static uint16_t index_table[CAPACITY];
static int step_count;

static Step *child_of(const Step *parent, uintptr_t value, bool add)
{
    uint64_t place = (value ^ (uintptr_t)parent << 20) * 0x9e3779b97f4a7c15U >> 50;
    for (; index_table[place]; place = (place + 1) % CAPACITY) {
        Step *step = &steps[index_table[place] - 1];
        if (step->value == value && step->parent == parent)
            return step;
    }
    if (!add)
        return NULL;
    steps[step_count] = (Step){.value = value, .parent = parent};
    index_table[place] = (uint16_t)++step_count;
    return &steps[step_count - 1];
}

typedef struct {
    Stack stack;
    const uintptr_t *places[STACK_DEPTH], *bottom;
} Walk;

// A call pushes its return address on x86. Elsewhere the callee saves it low in its frame.
__attribute__((no_sanitize_address)) static const uintptr_t *
place_in_frame(const uintptr_t *bottom, const uintptr_t *top, uintptr_t address)
{
    if (top[-1] == address)
        return top - 1;
    while (bottom < top && *bottom != address)
        bottom++;
    return bottom < top ? bottom : NULL;
}

static _Unwind_Reason_Code visit_frame(struct _Unwind_Context *frame, void *context)
{
    Walk *walk = context;
    Stack *stack = &walk->stack;
    uintptr_t address = _Unwind_GetIP(frame);
    const uintptr_t *bottom = walk->bottom;
    walk->bottom = (const uintptr_t *)_Unwind_GetCFA(frame); // NOLINT: it is an address
    if (stack->depth == 0) {
        stack->depth = address == stack->returns[0];
        return _URC_NO_REASON;
    }
    walk->places[stack->depth] = address ? place_in_frame(bottom, walk->bottom, address) : NULL;
    if (!walk->places[stack->depth])
        return _URC_END_OF_STACK;
    stack->returns[stack->depth++] = address;
    return stack->depth < STACK_DEPTH ? _URC_NO_REASON : _URC_END_OF_STACK;
}

static Step *learn(uintptr_t root, Walk *walk)
{
    if (step_count + STACK_DEPTH > CAPACITY / 2) {
        memset(index_table, 0, sizeof index_table);
        step_count = 0;
    }
    _Unwind_Backtrace(visit_frame, walk);
    walk->stack.depth += walk->stack.depth == 0;
    Step *step = child_of(NULL, root, true);
    for (int level = 1; level < walk->stack.depth; level++) {
        step->next_place = walk->places[level];
        step = step->latest_child = child_of(step, walk->stack.returns[level], true);
    }
    step->next_place = NULL;
    return step;
}

__attribute__((no_sanitize_address)) int
stacks_recognise(const void *subject, uintptr_t first_return,
                 int (*name)(const void *subject, const Stack *stack))
{
    // With the same stack pointer, the places are on the same thread's stack.
    uintptr_t root =
        key_mix(first_return ^ (uintptr_t)subject << 32, (uintptr_t)__builtin_frame_address(0));
    Step *step = child_of(NULL, root, false);
    while (step && step->next_place) {
        if (!step->latest_child || step->latest_child->value != *step->next_place)
            step->latest_child = child_of(step, *step->next_place, false);
        step = step->latest_child;
    }
    if (!step) {
        Walk walk = {.stack.returns = {first_return}};
        step = learn(root, &walk);
        step->name = name(subject, &walk.stack);
    }
    return step->name;
}
