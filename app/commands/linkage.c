#include "app/commands/linkage.h"

#include <fcntl.h>
#include <gelf.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <unistd.h>

#include "instrument/base/text.h"
#include "instrument/machine/mpi_library.h"

// NULL unless it is an ELF file.
static Elf *open_elf(const char *path)
{
    int file = open(path, O_RDONLY | O_CLOEXEC);
    if (file < 0)
        return NULL;
    elf_version(EV_CURRENT);
    Elf *elf = elf_begin(file, ELF_C_READ_MMAP, NULL);
    bool usable = elf_kind(elf) == ELF_K_ELF && elf_cntl(elf, ELF_C_FDREAD) == 0;
    close(file);
    if (!usable)
        elf_end(elf);
    return usable ? elf : NULL;
}

static bool table_has_symbol(Elf *elf, Elf_Scn *table, const GElf_Shdr *header, bool defined,
                             bool (*matches)(const char *name))
{
    Elf_Data *data = elf_getdata(table, NULL);
    GElf_Sym symbol;
    for (int i = 0; gelf_getsym(data, i, &symbol); i++) {
        const char *name = elf_strptr(elf, header->sh_link, symbol.st_name);
        if (name && (symbol.st_shndx != SHN_UNDEF) == defined && matches(name))
            return true;
    }
    return false;
}

bool file_has_symbol(const char *path, SymbolKind kind, bool (*matches)(const char *name))
{
    Elf *elf = open_elf(path);
    GElf_Shdr header;
    bool found = false;
    for (Elf_Scn *section = NULL; !found && (section = elf_nextscn(elf, section));)
        found = gelf_getshdr(section, &header) &&
                (header.sh_type == SHT_DYNSYM ||
                 (header.sh_type == SHT_SYMTAB && kind == SYMBOL_DEFINED)) &&
                table_has_symbol(elf, section, &header, kind != SYMBOL_IMPORTED, matches);
    elf_end(elf);
    return found;
}

bool file_has_text(const char *path, const char *text)
{
    Elf *elf = open_elf(path);
    GElf_Shdr header;
    bool found = false;
    for (Elf_Scn *section = NULL; !found && (section = elf_nextscn(elf, section));) {
        bool is_constant = gelf_getshdr(section, &header) && header.sh_type == SHT_PROGBITS &&
                           (header.sh_flags & (SHF_ALLOC | SHF_WRITE | SHF_EXECINSTR)) == SHF_ALLOC;
        const Elf_Data *data = is_constant ? elf_getdata(section, NULL) : NULL;
        found = data && data->d_buf && memmem(data->d_buf, data->d_size, text, strlen(text));
    }
    elf_end(elf);
    return found;
}

static bool is_executable(const char *path)
{
    struct stat facts;
    return stat(path, &facts) == 0 && S_ISREG(facts.st_mode) && access(path, X_OK) == 0;
}

// Without links, since the dynamic linker resolves $ORIGIN from the path that it is given.
static char *find_executable(const char *name)
{
    if (strchr(name, '/'))
        return is_executable(name) ? realpath(name, NULL) : NULL;
    char *folders = text_format("%s", getenv("PATH") ? getenv("PATH") : "/bin:/usr/bin");
    char *rest = folders, *found = NULL;
    for (const char *folder; !found && (folder = strsep(&rest, ":"));) {
        char *path = text_format("%s/%s", folder[0] ? folder : ".", name);
        found = find_executable(path);
        free(path);
    }
    free(folders);
    return found;
}

// NULL for a static program. The caller frees it.
static char *dynamic_linker_of(Elf *elf)
{
    GElf_Phdr part;
    size_t size;
    const char *bytes = elf_rawfile(elf, &size);
    for (int i = 0; bytes && gelf_getphdr(elf, i, &part); i++)
        if (part.p_type == PT_INTERP && part.p_offset < size &&
            part.p_filesz < size - part.p_offset)
            return strndup(bytes + part.p_offset, part.p_filesz);
    return NULL;
}

// Each line is "NAME => PATH (ADDRESS)", or "PATH (ADDRESS)".
static void read_listing(FILE *listing, Words *libraries)
{
    char *line = NULL;
    for (size_t size = 0; getline(&line, &size, listing) > 0;) {
        char *arrow = strstr(line, " => "), *address = strrchr(line, '(');
        if (line[0] != '\t' || !address)
            continue;
        *address = '\0';
        words_add(libraries, "%s", text_trim(arrow ? arrow + strlen(" => ") : line));
    }
    free(line);
}

// Only the program's own dynamic linker knows all the places that it searches. The program will
// inherit this process's account of its children, which leaves out one whose end is ignored.
static void list_libraries(const char *linker, Linkage *linkage)
{
    struct sigaction earlier;
    int ends[2];
    if (pipe2(ends, O_CLOEXEC) != 0)
        return;
    sigaction(SIGCHLD, &(struct sigaction){.sa_handler = SIG_IGN}, &earlier);
    pid_t child = fork();
    if (child == 0) {
        dup2(ends[1], STDOUT_FILENO);
        dup2(ends[1], STDERR_FILENO);
        execl(linker, linker, "--list", linkage->path, (char *)NULL);
        _exit(EXIT_FAILURE);
    }
    close(ends[1]);
    FILE *listing = fdopen(ends[0], "r");
    if (listing)
        read_listing(listing, &linkage->libraries);
    listing ? fclose(listing) : close(ends[0]);
    if (child > 0)
        waitpid(child, NULL, 0);
    sigaction(SIGCHLD, &earlier, NULL);
}

bool linkage_read(const char *name, Linkage *linkage)
{
    *linkage = (Linkage){find_executable(name), {0}};
    Elf *elf = linkage->path ? open_elf(linkage->path) : NULL;
    char *linker = elf ? dynamic_linker_of(elf) : NULL;
    if (linker)
        list_libraries(linker, linkage);
    // A missing library leaves the list empty, and the dynamic linker will name it.
    bool known = elf && (!linker || linkage->libraries.count > 0);
    free(linker);
    elf_end(elf);
    if (!known)
        linkage_free(linkage);
    return known;
}

void linkage_free(Linkage *linkage)
{
    free(linkage->path);
    words_free(&linkage->libraries);
}

const char *linkage_mpi(const Linkage *linkage, int nth)
{
    for (size_t i = 0; i < linkage->libraries.count; i++)
        if (mpi_abi_of(linkage->libraries.items[i]) && nth-- == 0)
            return linkage->libraries.items[i];
    return NULL;
}
