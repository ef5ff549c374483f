#include "app/study/files.h"

#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>
#include <zlib.h>

#include "app/study/process.h"

// Reading larger files for every point would take too long, so their time stands for the contents.
enum { LARGEST_READ = 64 << 20 };

char *file_find_program(const char *name)
{
    char *folders = text_format("%s", getenv("PATH") && !strchr(name, '/') ? getenv("PATH") : "");
    char *found = NULL;
    struct stat facts;
    for (char *rest = folders, *folder; !found && (folder = strsep(&rest, ":"));) {
        char *path = text_format("%s%s%s", folder, folder[0] ? "/" : "", name);
        if (access(path, X_OK) == 0 && stat(path, &facts) == 0 && S_ISREG(facts.st_mode))
            found = path;
        else
            free(path);
    }
    free(folders);
    return found;
}

static void add_name(Words *names, const char *start, size_t length)
{
    for (size_t i = 0; i < names->count; i++)
        if (strncmp(names->items[i], start, length) == 0 && !names->items[i][length])
            return;
    if (length > 0)
        words_add(names, "%.*s", (int)length, start);
}

void files_named_in(const char *argument, Words *names)
{
    // The wider sets come second, since a file's name may hold such marks too.
    static const char *const SEPARATORS[] = {"", ",", ":", " \t\n'\"=,:;@<>|&()"};
    enum { LONGEST_SHORT_OPTION = 2 };
    const char *value = argument + strcspn(argument, "=");
    const char *starts[] = {argument, value + (*value == '='),
                            argument +
                                (*argument == '-' ? strnlen(argument, LONGEST_SHORT_OPTION) : 0)};
    for (int set = 0; set < COUNT_OF(SEPARATORS); set++)
        for (int start = 0; start < COUNT_OF(starts); start++)
            for (const char *part = starts[start]; *part; part += *part != '\0') {
                size_t length = strcspn(part, SEPARATORS[set]);
                add_name(names, part, length);
                part += length;
            }
}

void files_linked_to(const char *program, Words *paths)
{
    Words command = {0};
    words_add_split(&command, "ldd --");
    words_add(&command, "%s", program);
    char *listing = process_output(&command);
    for (char *rest = listing, *line; (line = strsep(&rest, "\n"));) {
        const char *arrow = strstr(line, " => "), *address = strrchr(line, '(');
        if (arrow && address > arrow + strlen(" => "))
            words_add(paths, "%.*s", (int)(address - arrow - strlen(" =>  ")),
                      arrow + strlen(" => "));
    }
    free(listing);
    words_free(&command);
}

Label file_digest(const char *path)
{
    struct stat facts;
    if (stat(path, &facts) != 0 || !S_ISREG(facts.st_mode))
        return label("%s", "");
    FILE *in = facts.st_size <= LARGEST_READ ? fopen(path, "re") : NULL;
    if (!in)
        return label("%lld at %lld.%09ld", (long long)facts.st_size,
                     (long long)facts.st_mtim.tv_sec, facts.st_mtim.tv_nsec);
    unsigned char block[1 << 16];
    uLong sum = 0;
    // Files under /proc have no size, and some have no end.
    for (size_t left = (size_t)facts.st_size, got;
         (got = fread(block, 1, left < sizeof block ? left : sizeof block, in)) > 0; left -= got)
        sum = crc32(sum, block, (uInt)got);
    fclose(in);
    return label("%lld crc %08lx", (long long)facts.st_size, sum);
}
