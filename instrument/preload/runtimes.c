#include "instrument/preload/runtimes.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

#include "instrument/base/memory.h"
#include "instrument/code/objects.h"
#include "instrument/profile/routine.h"

typedef struct {
    Image image;
    const char *file_name, *soname;
    uintptr_t begin, end, read_only_begin, read_only_end;
} Object;

typedef struct {
    Hook *const *hooks;
    const Hook *called;
    uintptr_t body, caller;
    bool needs_global, knows_global;
    AnyFunction global, found;
    // In the order of loading. They are valid while the dynamic linker's list is locked.
    Object *objects, *end;
    const Object *profiler;
} Binding;

static int add_object(struct dl_phdr_info *loaded, size_t size, void *context)
{
    Binding *binding = context;
    size_t count = (size_t)(binding->end - binding->objects);
    uintptr_t page = (uintptr_t)getpagesize();
    Object object = {
        {loaded->dlpi_addr, NULL}, file_name_of(loaded->dlpi_name), .begin = UINTPTR_MAX};
    (void)size;
    for (int i = 0; i < loaded->dlpi_phnum; i++) {
        const ElfW(Phdr) *part = &loaded->dlpi_phdr[i];
        uintptr_t begin = loaded->dlpi_addr + part->p_vaddr, end = begin + part->p_memsz;
        if (part->p_type == PT_DYNAMIC) {
            object.image.dynamic = (const ElfW(Dyn) *)begin; // NOLINT: it is an address
        } else if (part->p_type == PT_LOAD) {
            object.begin = begin < object.begin ? begin : object.begin;
            object.end = end;
        } else if (part->p_type == PT_GNU_RELRO) {
            object.read_only_begin = begin / page * page;
            object.read_only_end = end / page * page;
        }
    }
    object.soname = image_text(object.image, DT_SONAME, 0);
    binding->objects = reallocate(binding->objects, count + 1, sizeof object);
    binding->objects[count] = object;
    binding->end = binding->objects + count + 1;
    return 0;
}

static const Object *object_holding(const Binding *binding, uintptr_t address)
{
    for (const Object *object = binding->objects; object < binding->end; object++)
        if (address >= object->begin && address < object->end)
            return object;
    return NULL;
}

// Objects ahead of the profiler have had their turn at a call that reaches it.
static AnyFunction offered_by(const Binding *binding, const Object *object)
{
    return object && object > binding->profiler
               ? image_function(object->image, binding->called->name)
               : NULL;
}

static bool answers_to(const Object *library, const char *name)
{
    return (library->soname && strcmp(name, library->soname) == 0) ||
           strcmp(file_name_of(name), library->file_name) == 0;
}

static bool needs(const Object *user, const Object *library)
{
    const char *name;
    for (int nth = 0; (name = image_text(user->image, DT_NEEDED, nth)); nth++)
        if (answers_to(library, name))
            return true;
    return false;
}

// The root and all that it needs, in the dynamic linker's order. The list ends with NULL, and the
// caller frees it.
static const Object **family_of(const Binding *binding, const Object *root)
{
    size_t total = (size_t)(binding->end - binding->objects), count = 1;
    const Object **family = allocate(total + 1, sizeof(Object *));
    bool *listed = allocate(total, sizeof *listed);
    const char *name;
    family[0] = root;
    listed[root - binding->objects] = true;
    for (size_t parent = 0; parent < count; parent++)
        for (int nth = 0; (name = image_text(family[parent]->image, DT_NEEDED, nth)); nth++) {
            size_t i = 0;
            while (i < total && !answers_to(&binding->objects[i], name))
                i++;
            if (i < total && !listed[i]) {
                listed[i] = true;
                family[count++] = &binding->objects[i];
            }
        }
    free(listed);
    return family;
}

// A library sees the family of the plug-in that dlopen loaded it for.
static const Object *runtime_in_family(const Binding *binding, const Object *user)
{
    const Object *root = user, *runtime = NULL;
    for (const Object *earlier = binding->objects; earlier < root;)
        if (needs(earlier, root)) {
            root = earlier;
            earlier = binding->objects;
        } else {
            earlier++;
        }
    const Object **family = family_of(binding, root);
    for (const Object **member = family; *member && !runtime; member++)
        runtime = offered_by(binding, *member) ? *member : NULL;
    free(family);
    return runtime;
}

// What an object's slots tell.
typedef struct {
    const Binding *binding;
    const Object *user;
    bool uses_openmp, makes_the_call;
    const Object *runtime;
} Imports;

// A slot that is yet to be bound points into its own object.
static void inspect_slot(const char *name, uintptr_t *slot, void *context)
{
    Imports *imports = context;
    if (strncmp(name, "GOMP_", strlen("GOMP_")) != 0 && strncmp(name, "omp_", strlen("omp_")) != 0)
        return;
    const Object *definer = object_holding(imports->binding, *slot);
    imports->uses_openmp = true;
    imports->makes_the_call |= strcmp(name, imports->binding->called->name) == 0;
    if (!imports->runtime && definer != imports->user && offered_by(imports->binding, definer))
        imports->runtime = definer;
}

static Imports imports_of(const Binding *binding, const Object *user)
{
    Imports imports = {binding, user, false, false, NULL};
    if (user && user != binding->profiler)
        image_visit_slots(user->image, inspect_slot, &imports);
    return imports;
}

// NULL if there is none, or if that depends on libraries that were opened with RTLD_GLOBAL, which
// only dlsym can tell from the others.
static const Object *runtime_of(Binding *binding, const Imports *imports)
{
    const Object *first = NULL;
    int count = 0;
    for (const Object *object = binding->objects; object < binding->end; object++)
        if (offered_by(binding, object) && count++ == 0)
            first = object;
    // One that is no whole runtime is another tool, which hands the call on in its turn.
    if (count < 2 || !image_function(first->image, "omp_get_thread_num"))
        return first;
    if (imports->runtime)
        return imports->runtime;
    if (!binding->knows_global) {
        binding->needs_global = true;
        return NULL;
    }
    const Object *runtime = object_holding(binding, (uintptr_t)binding->global);
    if (!offered_by(binding, runtime) && imports->user)
        runtime = runtime_in_family(binding, imports->user);
    return offered_by(binding, runtime) ? runtime : first;
}

// A wrapper whose runtime has been closed is free again.
static AnyFunction wrapper_for(const Binding *binding, Hook *hook, AnyFunction target)
{
    for (int i = 0; i < MOST_RUNTIMES; i++)
        if (hook->targets[i] == target)
            return hook->wrappers[i];
    for (int i = 0; i < MOST_RUNTIMES; i++) {
        const Object *owner = object_holding(binding, (uintptr_t)hook->targets[i]);
        if (!owner || image_function(owner->image, hook->name) != hook->targets[i]) {
            hook->targets[i] = target;
            return hook->wrappers[i];
        }
    }
    return target;
}

static void write_slot(const Object *user, uintptr_t *slot, AnyFunction function)
{
    uintptr_t place = (uintptr_t)slot;
    char *page = (char *)slot - place % (uintptr_t)getpagesize();
    bool read_only = place >= user->read_only_begin && place < user->read_only_end;
    if (read_only && mprotect(page, 1, PROT_READ | PROT_WRITE) != 0)
        return;
    __atomic_store_n(slot, (uintptr_t)function, __ATOMIC_RELEASE);
    if (read_only)
        mprotect(page, 1, PROT_READ);
}

static void redirect_slot(const char *name, uintptr_t *slot, void *context)
{
    const Imports *imports = context;
    const Binding *binding = imports->binding;
    Hook *const *hook = binding->hooks;
    if (strncmp(name, "GOMP_", strlen("GOMP_")) != 0)
        return;
    while (*hook && strcmp((*hook)->name, name) != 0)
        hook++;
    if (!*hook)
        return;
    for (int i = 0; i < MOST_RUNTIMES; i++)
        if (*slot == (uintptr_t)(*hook)->wrappers[i])
            return;
    // A tool ahead of the profiler must go on seeing its calls.
    for (const Object *ahead = binding->objects; ahead < binding->profiler; ahead++)
        if (image_function(ahead->image, name))
            return;
    const Object *definer = object_holding(binding, *slot);
    if (definer == imports->user || definer == binding->profiler)
        definer = imports->runtime;
    AnyFunction target = definer ? image_function(definer->image, name) : NULL;
    if (target)
        write_slot(imports->user, slot, wrapper_for(binding, *hook, target));
}

// The libraries that an object needs may hold barriers of its regions. No other object is touched,
// since another thread may be in the middle of loading it.
static void redirect_family(Binding *binding, const Object *root)
{
    const Object **family = family_of(binding, root);
    for (const Object **member = family; *member; member++) {
        Imports imports = imports_of(binding, *member);
        if (imports.uses_openmp && (imports.runtime = runtime_of(binding, &imports)))
            image_visit_slots((*member)->image, redirect_slot, &imports);
    }
    free(family);
}

// As a callback of dl_iterate_phdr, it runs on one thread at a time, and no object can be closed.
static int bind_while_locked(struct dl_phdr_info *unused, size_t size, void *context)
{
    Binding *binding = context;
    (void)unused, (void)size;
    binding->objects = binding->end = NULL;
    dl_iterate_phdr(add_object, binding);
    binding->profiler = object_holding(binding, (uintptr_t)runtimes_bind);
    Imports imports = imports_of(binding, object_holding(binding, binding->body));
    if (!imports.makes_the_call) {
        Imports callers = imports_of(binding, object_holding(binding, binding->caller));
        imports = callers.makes_the_call || !imports.uses_openmp ? callers : imports;
    }
    binding->found = offered_by(binding, runtime_of(binding, &imports));
    if (binding->found && imports.makes_the_call)
        redirect_family(binding, imports.user);
    free(binding->objects);
    return 1;
}

static int count_changes(struct dl_phdr_info *loaded, size_t size, void *changes)
{
    (void)size;
    *(uint64_t *)changes = loaded->dlpi_adds + loaded->dlpi_subs;
    return 1;
}

AnyFunction runtimes_bind(Hook *const *hooks, const Hook *called, uintptr_t body, uintptr_t caller)
{
    // Calls through a pointer, or from another tool, come here every time.
    enum { REMEMBERED = 31 };
    typedef struct {
        const Hook *called;
        uintptr_t body, caller;
        uint64_t changes;
        AnyFunction found;
    } Answer;
    static FAST_THREAD_LOCAL Answer answers[REMEMBERED];
    Answer *answer = &answers[(body ^ caller) % REMEMBERED];
    uint64_t changes = 0;
    dl_iterate_phdr(count_changes, &changes);
    if (answer->called == called && answer->body == body && answer->caller == caller &&
        answer->changes == changes)
        return answer->found;
    int error = errno;
    Binding binding = {hooks, called, body, caller, .found = NULL};
    dl_iterate_phdr(bind_while_locked, &binding);
    if (binding.needs_global) {
        binding.global = linker_ask(NULL, called->name);
        binding.knows_global = true;
        dl_iterate_phdr(bind_while_locked, &binding);
    }
    *answer = (Answer){called, body, caller, changes, binding.found};
    errno = error;
    return binding.found;
}
