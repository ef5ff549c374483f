// An MPI program without OpenMP, which does as its arguments say and prints the results.
// Usage: host [now FILE | lazy FILE | global FILE | close FILE | call FILE FUNCTION |
//              around FILE FILE FUNCTION | barrier FILE FILE]...
#include <dlfcn.h>
#include <link.h>
#include <mpi.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

typedef long (*Function)(void);

static void *find(const char *file, const char *name)
{
    void *plugin = dlopen(file, RTLD_LAZY | RTLD_NOLOAD), *address = dlsym(plugin, name);
    dlclose(plugin);
    return address;
}

static int print_runtime(struct dl_phdr_info *object, size_t size, void *unused)
{
    (void)size, (void)unused;
    if (strstr(object->dlpi_name, "libgom") || strstr(object->dlpi_name, "libomp"))
        printf("loaded %s\n", object->dlpi_name);
    return 0;
}

// Returns how many words it has used.
static int follow(char **words)
{
    const char *verb = words[0], *file = words[1];
    if (strcmp(verb, "call") == 0) {
        printf("%ld\n", ((Function)find(file, words[2]))());
        return 3;
    }
    if (strcmp(verb, "around") == 0) {
        printf("%ld\n", ((long (*)(Function))find(file, verb))((Function)find(words[2], words[3])));
        return 4;
    }
    if (strcmp(verb, "barrier") == 0) {
        ((long (*)(Function))find(file, "around"))(*(Function *)find(words[2], verb));
        return 3;
    }
    if (strcmp(verb, "close") == 0) {
        void *plugin = dlopen(file, RTLD_LAZY | RTLD_NOLOAD);
        dlclose(plugin);
        dlclose(plugin);
    } else if (!dlopen(file, (strcmp(verb, "now") == 0 ? RTLD_NOW : RTLD_LAZY) |
                                 (strcmp(verb, "global") == 0 ? RTLD_GLOBAL : 0))) {
        puts(dlerror());
        exit(1);
    }
    return 2;
}

int main(int argc, char **argv)
{
    MPI_Init(&argc, &argv);
    for (char **words = argv + 1; *words;) {
        words += follow(words);
    }
    dl_iterate_phdr(print_runtime, NULL);
    return MPI_Finalize();
}
