#include "kernels/micro/families.h"

#include <string.h>

enum { NEEDS_AVX2 = EXTENSION_AVX | EXTENSION_FMA | EXTENSION_AVX2 };

const Family FAMILIES[] = {
    {"skx", NEEDS_AVX2 | EXTENSION_AVX512, 80e9},
    {"zen5", NEEDS_AVX2 | EXTENSION_AVX512, 80e9},
    {"zen4", NEEDS_AVX2 | EXTENSION_AVX512, 80e9},
    {"haswell", NEEDS_AVX2, 40e9},
    {"zen3", NEEDS_AVX2, 40e9},
    {"zen2", NEEDS_AVX2, 40e9},
    {"zen", NEEDS_AVX2, 40e9},
    {"sandybridge", EXTENSION_AVX, 20e9},
    {"penryn", 0, 10e9},
    {"generic", 0, 5e9},
    {NULL, 0, 0},
};

const Family *family_named(const char *name)
{
    for (const Family *family = FAMILIES; family->name && name; family++)
        if (strcmp(family->name, name) == 0)
            return family;
    return NULL;
}

double family_rate(const char *name)
{
    return family_named(name) ? family_named(name)->typical_rate : 20e9;
}
