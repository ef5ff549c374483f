// MPI's datatypes, and the operations that reduce them.
#include "tests/simulator/simulator.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

// A derived datatype is a list of runs of bytes.

typedef struct {
    size_t size, extent, count;
    struct {
        size_t offset, bytes;
    } runs[];
} Type;
size_t type_size(MPI_Datatype type)
{
    return is_ours(type) ? ((Type *)object_of(type))->size : (size_t)(type >> 8 & 255);
}
size_t type_extent(MPI_Datatype type)
{
    return is_ours(type) ? ((Type *)object_of(type))->extent : type_size(type);
}
static Type *type_new(int runs, MPI_Datatype *handle)
{
    return object_of(*handle = handle_new(calloc(1, sizeof(Type) + 2 * runs * sizeof(size_t))));
}
static void add_run(Type *type, size_t offset, size_t count, MPI_Datatype of)
{
    size_t bytes = count * type_size(of);
    if (type_size(of) != type_extent(of))
        fputs("simulate: nested datatypes are not supported\n", stderr), abort();
    if (!type->count ||
        offset != type->runs[type->count - 1].offset + type->runs[type->count - 1].bytes)
        type->runs[type->count++].offset = offset;
    type->runs[type->count - 1].bytes += bytes;
    type->size += bytes;
    type->extent = offset + bytes > type->extent ? offset + bytes : type->extent;
}
DEFINE(Type_vector, int count, int length, int stride, MPI_Datatype of, MPI_Datatype *handle)
{
    PAUSED;
    Type *type = type_new(count, handle);
    for (int i = 0; i < count; i++)
        add_run(type, (size_t)i * stride * type_size(of), length, of);
    return 0;
}
DEFINE(Type_contiguous, int count, MPI_Datatype of, MPI_Datatype *handle)
{
    return MPI_Type_vector(1, count, 0, of, handle);
}
DEFINE(Type_indexed, int count, const int lengths[], const int offsets[], MPI_Datatype of,
       MPI_Datatype *handle)
{
    PAUSED;
    Type *type = type_new(count, handle);
    for (int i = 0; i < count; i++)
        add_run(type, offsets[i] * type_size(of), lengths[i], of);
    return 0;
}
DEFINE(Type_create_struct, int count, const int lengths[], const MPI_Aint offsets[],
       const MPI_Datatype of[], MPI_Datatype *handle)
{
    PAUSED;
    Type *type = type_new(count, handle);
    for (int i = 0; i < count; i++)
        add_run(type, offsets[i], lengths[i], of[i]);
    return 0;
}
DEFINE(Type_commit, MPI_Datatype *type)
{
    return 0;
}
DEFINE(Type_free, MPI_Datatype *type)
{
    free(handle_free(type, MPI_DATATYPE_NULL));
    return 0;
}
DEFINE(Type_size, MPI_Datatype type, int *size)
{
    *size = (int)type_size(type);
    return 0;
}
DEFINE(Type_match_size, int unused, int size, MPI_Datatype *type)
{
    *type = size == 4 ? MPI_INT : MPI_INT64_T;
    return 0;
}

void convert(void *packed, size_t bytes, void *buffer, int count, MPI_Datatype handle, bool packs)
{
    if (type_size(handle) == type_extent(handle)) {
        memcpy(packs ? packed : buffer, packs ? buffer : packed, bytes);
        return;
    }
    const Type *type = object_of(handle);
    charge_copy(bytes);
    for (size_t i = 0, done = 0; i < count * type->count && done < bytes; i++) {
        char *entry = (char *)buffer + i / type->count * type->extent +
                      type->runs[i % type->count].offset,
             *slot = (char *)packed + done;
        size_t run = type->runs[i % type->count].bytes < bytes - done
                         ? type->runs[i % type->count].bytes
                         : bytes - done;
        memcpy(packs ? slot : entry, packs ? entry : slot, run);
        done += run;
    }
}
static int pack(void *packed, int *position, void *buffer, int count, MPI_Datatype type, bool packs)
{
    PAUSED;
    convert((char *)packed + *position, count * type_size(type), buffer, count, type, packs);
    *position += (int)(count * type_size(type));
    return 0;
}
DEFINE(Pack, const void *from, int count, MPI_Datatype type, void *to, int unused, int *position,
       MPI_Comm comm)
{
    return pack(to, position, (void *)from, count, type, true);
}
DEFINE(Unpack, const void *from, int unused, int *position, void *to, int count, MPI_Datatype type,
       MPI_Comm comm)
{
    return pack((void *)from, position, to, count, type, false);
}
DEFINE(Pack_size, int count, MPI_Datatype type, MPI_Comm comm, int *size)
{
    *size = (int)(count * type_size(type));
    return 0;
}

// Reductions

DEFINE(Op_create, MPI_User_function *function, int unused, MPI_Op *op)
{
    *op = handle_new((void *)function);
    return 0;
}
DEFINE(Op_free, MPI_Op *op)
{
    handle_free(op, MPI_OP_NULL);
    return 0;
}

static void refuse(MPI_Op op)
{
    fprintf(stderr, "simulate: unknown reduction %x\n", op);
    abort();
}

#define EACH(T, value)                                                                             \
    for (size_t i = 0; i < bytes / sizeof(T); i++) {                                               \
        T a = ((const T *)from)[i], b = ((T *)into)[i];                                            \
        ((T *)into)[i] = (value);                                                                  \
    }
#define COMBINE(T)                                                                                 \
    do {                                                                                           \
        if (op == MPI_SUM) {                                                                       \
            EACH(T, a + b);                                                                        \
        } else if (op == MPI_MAX) {                                                                \
            EACH(T, a > b ? a : b);                                                                \
        } else if (op == MPI_MIN) {                                                                \
            EACH(T, a < b ? a : b);                                                                \
        } else if (op == MPI_PROD) {                                                               \
            EACH(T, (a) * (b));                                                                    \
        } else if (op == MPI_LOR || op == MPI_LAND) {                                              \
            EACH(T, op == MPI_LOR ? a || b : a && b);                                              \
        } else {                                                                                   \
            refuse(op);                                                                            \
        }                                                                                          \
    } while (0)

void combine(MPI_Op op, const void *from, void *into, int count, MPI_Datatype type)
{
    size_t bytes = count * type_size(type);
    charge_copy(bytes);
    if (is_ours(op))
        ((MPI_User_function *)object_of(op))((void *)from, into, &count, &type);
    else if (op == MPI_BOR)
        EACH(unsigned char, a | b)
    else if (type == MPI_DOUBLE || type == MPI_DOUBLE_PRECISION || type == MPI_REAL8 ||
             type == MPI_DOUBLE_COMPLEX || type == MPI_C_DOUBLE_COMPLEX || type == MPI_COMPLEX16)
        COMBINE(double);
    else if (type == MPI_FLOAT || type == MPI_REAL || type == MPI_REAL4 || type == MPI_COMPLEX ||
             type == MPI_C_FLOAT_COMPLEX || type == MPI_COMPLEX8)
        COMBINE(float);
    else if (type == MPI_LONG_DOUBLE)
        COMBINE(long double);
    else if (type_size(type) == 8)
        COMBINE(int64_t);
    else
        COMBINE(int32_t);
}

DEFINE(Type_size_x, MPI_Datatype type, MPI_Count *size)
{
    *size = (MPI_Count)type_size(type);
    return 0;
}
