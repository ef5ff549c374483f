// Gives a rank its own copy of each file in FOLDER/templates, with its number in place of MARK. The
// copies share their code, as ranks do.
#include "tests/simulator/simulator.h"

#include <dlfcn.h>
#include <fcntl.h>
#include <glob.h>
#include <link.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

static const char MARK[] = "@#@#";
typedef struct {
    char *name, *image, *marks[64], copy[4096];
    int file, mark_count;
    size_t bytes;
} Template;
static Template templates[32];
static size_t template_count;

static void read_templates(const char *folder)
{
    char pattern[4096];
    glob_t found;
    snprintf(pattern, sizeof pattern, "%s/templates/*", folder);
    glob(pattern, 0, NULL, &found);
    for (; template_count < found.gl_pathc; template_count++) {
        Template *t = &templates[template_count];
        t->name = basename(found.gl_pathv[template_count]);
        t->file = open(found.gl_pathv[template_count], O_RDONLY);
        t->bytes = (size_t)lseek(t->file, 0, SEEK_END);
        t->image = mmap(NULL, t->bytes, PROT_READ | PROT_WRITE, MAP_PRIVATE, t->file, 0);
        for (char *at = t->image; (at = memmem(at, t->image + t->bytes - at, MARK, 4)); at += 4)
            if (strstr(at, ".so"))
                t->marks[t->mark_count++] = at;
    }
}

static void *open_copy(const Template *t)
{
    void *scope = dlopen(t->copy, RTLD_LAZY | RTLD_LOCAL);
    if (!scope)
        fprintf(stderr, "simulate: %s\n", dlerror()), exit(2);
    return scope;
}

// The first segment holds the names, and the writable ones the globals. The rest is mapped from the
// template, and cut from the copy.
static void share_code(const Template *t)
{
    struct link_map *map;
    const ElfW(Ehdr) *header = (void *)t->image;
    const ElfW(Phdr) *parts = (void *)(t->image + header->e_phoff);
    int copy = open(t->copy, O_WRONLY);
    dlinfo(open_copy(t), RTLD_DI_LINKMAP, &map);
    for (const ElfW(Phdr) *part = parts; part < parts + header->e_phnum; part++)
        if (part->p_type == PT_LOAD && !(part->p_flags & PF_W) && part->p_offset % 4096 == 0 &&
            part->p_offset > 0) {
            // NOLINTNEXTLINE(performance-no-int-to-ptr): the loader keeps addresses as integers.
            char *at = (char *)map->l_addr + part->p_vaddr;
            if (mmap(at, part->p_filesz, PROT_READ | (part->p_flags & PF_X ? PROT_EXEC : 0),
                     MAP_PRIVATE | MAP_FIXED, t->file, (off_t)part->p_offset) == MAP_FAILED)
                abort();
            fallocate(copy, FALLOC_FL_PUNCH_HOLE | FALLOC_FL_KEEP_SIZE, (off_t)part->p_offset,
                      (off_t)part->p_filesz & -4096);
        }
    close(copy);
}

void *load_rank(const char *folder, int rank)
{
    char number[16], own[2048], link[4096];
    void *entry = NULL;
    if (!template_count)
        read_templates(folder);
    snprintf(number, sizeof number, "%04d", rank);
    snprintf(own, sizeof own, "%s/%s", folder, number);
    mkdir(own, 0700);
    for (Template *t = templates; t < templates + template_count; t++) {
        bool marked = !strncmp(t->name, MARK, 4);
        snprintf(t->copy, sizeof t->copy, "%s/%s%s", own, marked ? number : "",
                 t->name + 4 * marked);
        snprintf(link, sizeof link, "%s/%s%s", folder, number, t->name + 4);
        for (int i = 0; i < t->mark_count; i++)
            memcpy(t->marks[i], number, 4);
        int copy = open(t->copy, O_WRONLY | O_CREAT, 0700);
        if (write(copy, t->image, t->bytes) != (ssize_t)t->bytes || close(copy) ||
            symlink(t->copy, link))
            perror("simulate"), exit(2);
    }
    for (Template *t = templates; t < templates + template_count; t++)
        if (!strcmp(t->name + 4, "-rank.so"))
            entry = dlsym(open_copy(t), "main");
    if (!entry)
        fputs("simulate: the program exports no main; build it with -shared -fPIC\n", stderr),
            exit(2);
    for (Template *t = templates; t < templates + template_count; t++)
        share_code(t);
    return entry;
}
