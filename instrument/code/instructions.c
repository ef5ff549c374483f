#include "instrument/code/instructions.h"

#include <string.h>

#include "instrument/code/capture.h"

#if defined(__x86_64__)

enum { CALL = 0xe8, INDIRECT = 0xff, CALL_BY_SLOT = 0x15, JUMP_BY_SLOT = 0x25, BND = 0xf2 };

// `end` is the address of the next instruction.
static uintptr_t relative(const uint8_t *displacement, uintptr_t end)
{
    int32_t distance;
    memcpy(&distance, displacement, sizeof distance);
    return end + (uintptr_t)(intptr_t)distance;
}

// 0 unless `address` is an entry of the procedure linkage table.
static uintptr_t slot_of_stub(uintptr_t address)
{
    static const uint8_t ENDBR64[] = {0xf3, 0x0f, 0x1e, 0xfa};
    uint8_t code[11] = {0};
    memory_peek(code, address, sizeof code);
    size_t at = memcmp(code, ENDBR64, sizeof ENDBR64) == 0 ? sizeof ENDBR64 : 0;
    at += code[at] == BND;
    return code[at] == INDIRECT && code[at + 1] == JUMP_BY_SLOT
               ? relative(code + at + 2, address + at + 6)
               : 0;
}

// From its ModR/M byte; 0 if that belongs to another operation.
static int indirect_call_length(uint8_t modrm)
{
    int mode = modrm >> 6, operation = modrm >> 3 & 7, has_index = (modrm & 7) == 4;
    if (operation != 2)
        return 0;
    return mode == 3 ? 2 : 2 + has_index + (mode == 1) + 4 * (mode == 2);
}

CallInstruction call_before(uintptr_t return_address)
{
    enum { LONGEST = 7, BY_TABLE = 0x14 };
    uint8_t code[LONGEST] = {0};
    const uint8_t *end = code + LONGEST;
    memory_peek(code, return_address - LONGEST, LONGEST);
    uintptr_t operand = relative(end - 4, return_address);
    if (end[-6] == INDIRECT && end[-5] == CALL_BY_SLOT)
        return (CallInstruction){true, 0, operand};
    if (end[-5] == CALL)
        return (CallInstruction){true, operand, slot_of_stub(operand)};
    bool found = code[0] == INDIRECT && code[1] == BY_TABLE;
    for (int length = 2; length <= LONGEST; length++)
        found |= end[-length] == INDIRECT && indirect_call_length(end[1 - length]) == length;
    return (CallInstruction){found, 0, 0};
}

#elif defined(__aarch64__)

static uintptr_t sign_extended(uint32_t value, int bits)
{
    uintptr_t sign = (uintptr_t)1 << (bits - 1);
    return ((value & (2 * sign - 1)) ^ sign) - sign;
}

// 0 unless `address` is an entry of the procedure linkage table: adrp x16, then ldr x17, [x16].
static uintptr_t slot_of_stub(uintptr_t address)
{
    static const uint32_t BTI_C = 0xd503245f;
    uint32_t code[3] = {0};
    memory_peek(code, address, sizeof code);
    size_t at = code[0] == BTI_C;
    uint32_t adrp = code[at], ldr = code[at + 1];
    if ((adrp & 0x9f00001f) != 0x90000010 || (ldr & 0xffc003ff) != 0xf9400211)
        return 0;
    uintptr_t pages = sign_extended((adrp >> 5) << 2 | (adrp >> 29 & 3), 21);
    return ((((address + 4 * at) >> 12) + pages) << 12) + (uintptr_t)8 * (ldr >> 10 & 0xfff);
}

CallInstruction call_before(uintptr_t return_address)
{
    uint32_t code = 0;
    memory_peek(&code, return_address - 4, sizeof code);
    bool is_bl = code >> 26 == 0x25, is_blr = (code & 0xfefff000) == 0xd63f0000;
    uintptr_t function = is_bl ? return_address - 4 + 4 * sign_extended(code, 26) : 0;
    return (CallInstruction){is_bl || is_blr, function, is_bl ? slot_of_stub(function) : 0};
}

#else

CallInstruction call_before(uintptr_t return_address)
{
    (void)return_address;
    return (CallInstruction){false, 0, 0};
}

#endif

uintptr_t call_target(const CallInstruction *call)
{
    uintptr_t function = call->function;
    if (call->slot)
        memory_peek(&function, call->slot, sizeof function);
    return function;
}
