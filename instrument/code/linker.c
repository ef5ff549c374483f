#include "instrument/code/linker.h"

#include <dlfcn.h>
#include <pthread.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>

#include "instrument/base/memory.h"

// NOLINTBEGIN(performance-no-int-to-ptr): ELF gives addresses as integers

static const ElfW(Dyn) * entry_of(Image image, int64_t tag, int nth)
{
    for (const ElfW(Dyn) *entry = image.dynamic; entry && entry->d_tag != DT_NULL; entry++)
        if (entry->d_tag == tag && nth-- == 0)
            return entry;
    return NULL;
}

// The dynamic linker has added the base already, unless the section is read-only, as in the vDSO.
static const void *table_of(Image image, int64_t tag)
{
    const ElfW(Dyn) *entry = entry_of(image, tag, 0);
    if (!entry)
        return NULL;
    return (const void *)(entry->d_un.d_ptr + (entry->d_un.d_ptr < image.base ? image.base : 0));
}

const char *image_text(Image image, int64_t tag, int nth)
{
    const ElfW(Dyn) *entry = entry_of(image, tag, nth);
    return entry ? (const char *)table_of(image, DT_STRTAB) + entry->d_un.d_val : NULL;
}

// The symbols from `first` up to `end` are those that may have the name.
typedef struct {
    uint32_t first, end;
} Candidates;

static Candidates candidates_for(Image image, const char *name)
{
    const uint32_t *table = table_of(image, DT_GNU_HASH), *plain = table_of(image, DT_HASH);
    if (!table)
        return (Candidates){0, plain ? plain[1] : 0};
    uint32_t hash = 5381, bucket_count = table[0], first_hashed = table[1], filter_words = table[2];
    for (const char *c = name; *c; c++)
        hash = 33 * hash + (unsigned char)*c;
    const uint32_t *buckets = table + 4 + filter_words * (sizeof(ElfW(Addr)) / sizeof *table);
    uint32_t first = buckets[hash % bucket_count], last = first;
    if (first == 0)
        return (Candidates){0, 0};
    // The lowest bit marks the end of a bucket's chain.
    while (!(buckets[bucket_count + last - first_hashed] & 1))
        last++;
    return (Candidates){first, last + 1};
}

AnyFunction image_function(Image image, const char *name)
{
    enum { OUTDATED_VERSION = 0x8000 };
    const ElfW(Sym) *symbols = table_of(image, DT_SYMTAB);
    const ElfW(Half) *versions = table_of(image, DT_VERSYM);
    const char *names = table_of(image, DT_STRTAB);
    Candidates candidates = candidates_for(image, name);
    for (uint32_t i = candidates.first; i < candidates.end; i++)
        if (symbols[i].st_shndx != SHN_UNDEF && ELF64_ST_TYPE(symbols[i].st_info) == STT_FUNC &&
            !(versions && versions[i] & OUTDATED_VERSION) &&
            strcmp(names + symbols[i].st_name, name) == 0)
            return (AnyFunction)(image.base + symbols[i].st_value);
    return NULL;
}

// Code that was compiled with -fno-plt calls through these.
static bool is_in_global_offset_table(const ElfW(Rela) * relocation)
{
#if defined(__aarch64__)
    return ELF64_R_TYPE(relocation->r_info) == R_AARCH64_GLOB_DAT;
#elif defined(__x86_64__)
    return ELF64_R_TYPE(relocation->r_info) == R_X86_64_GLOB_DAT;
#else
    return (void)relocation, false;
#endif
}

void image_visit_slots(Image image, void (*visit)(const char *name, uintptr_t *slot, void *context),
                       void *context)
{
    const ElfW(Sym) *symbols = table_of(image, DT_SYMTAB);
    const char *names = table_of(image, DT_STRTAB);
    for (int for_calls = 0; for_calls < 2; for_calls++) {
        const ElfW(Rela) *list = table_of(image, for_calls ? DT_JMPREL : DT_RELA);
        const ElfW(Dyn) *bytes = entry_of(image, for_calls ? DT_PLTRELSZ : DT_RELASZ, 0);
        for (size_t i = 0; list && bytes && i < bytes->d_un.d_val / sizeof *list; i++)
            if (for_calls || is_in_global_offset_table(&list[i]))
                visit(names + symbols[ELF64_R_SYM(list[i].r_info)].st_name,
                      (uintptr_t *)(image.base + list[i].r_offset), context);
    }
}

// NOLINTEND(performance-no-int-to-ptr)

// The start of this list never changes, so it needs no lock.
Image linker_next_image(const char *name)
{
    const struct link_map *map = _r_debug.r_map;
    while (map && map->l_ld != _DYNAMIC)
        map = map->l_next;
    while (map && (map = map->l_next))
        if (image_function((Image){map->l_addr, map->l_ld}, name))
            return (Image){map->l_addr, map->l_ld};
    return (Image){0, NULL};
}

typedef struct {
    const char *library, *name;
} Question;

static void *answer(void *context)
{
    const Question *question = context;
    void *scope =
        question->library ? dlopen(question->library, RTLD_LAZY | RTLD_NODELETE) : RTLD_NEXT;
    void *address = scope ? dlsym(scope, question->name) : NULL;
    free(context);
    return address;
}

AnyFunction linker_ask(const char *library, const char *name)
{
    Question *question = allocate(1, sizeof *question);
    pthread_t thread;
    sigset_t all, earlier;
    struct timespec deadline;
    void *address = NULL;
    AnyFunction function;
    *question = (Question){library, name};
    // The program's signals must go to its own threads.
    sigfillset(&all);
    pthread_sigmask(SIG_SETMASK, &all, &earlier);
    bool started = pthread_create(&thread, NULL, answer, question) == 0;
    pthread_sigmask(SIG_SETMASK, &earlier, NULL);
    clock_gettime(CLOCK_REALTIME, &deadline);
    // Loading a library may take long. A search waits only while a constructor holds the lock.
    deadline.tv_sec += library ? 30 : 1;
    if (!started)
        free(question);
    else if (pthread_timedjoin_np(thread, &address, &deadline) != 0)
        pthread_detach(thread);
    memcpy(&function, &address, sizeof function);
    return function;
}
