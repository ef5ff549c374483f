// How the drop-in's functions get the names that programs call.
//
// Of the routines, only p?gemm can be linked against. The others have a hidden version, which the
// dynamic linker binds to and the static one does not. So a program with a static ScaLAPACK keeps
// the archive's own routines, and never makes a call that has nowhere to be forwarded.
#ifndef COMM_SCALAPACK_SYMBOLS_H
#define COMM_SCALAPACK_SYMBOLS_H

// NOLINTBEGIN(bugprone-macro-parentheses,bugprone-reserved-identifier)
#define LINKABLE "@@GRIDMUL"
#define HIDDEN "@"
#define EXPORT(function, name, version)                                                            \
    __attribute__((alias(#function))) __typeof__(function) exported_##name;                        \
    __asm__(".symver exported_" #name "," #name version);

// Fortran compilers spell a routine's name in several ways.
#define EXPORT_FORTRAN(function, name, NAME, version)                                              \
    EXPORT(function, name, version)                                                                \
    EXPORT(function, name##_, version)                                                             \
    EXPORT(function, name##__, version)                                                            \
    EXPORT(function, NAME, version) EXPORT(function, NAME##_, version)

// Each calls DEFINE(name, NAME, type, ...) for every type, with the type's letter in the names.
#define REAL_TYPES(DEFINE, name, NAME, ...)                                                        \
    DEFINE(ps##name, PS##NAME, GRIDMUL_FLOAT32, __VA_ARGS__)                                       \
    DEFINE(pd##name, PD##NAME, GRIDMUL_FLOAT64, __VA_ARGS__)
#define COMPLEX_TYPES(DEFINE, name, NAME, ...)                                                     \
    DEFINE(pc##name, PC##NAME, GRIDMUL_COMPLEX64, __VA_ARGS__)                                     \
    DEFINE(pz##name, PZ##NAME, GRIDMUL_COMPLEX128, __VA_ARGS__)
#define ALL_TYPES(...) REAL_TYPES(__VA_ARGS__) COMPLEX_TYPES(__VA_ARGS__)
// NOLINTEND(bugprone-macro-parentheses,bugprone-reserved-identifier)

#endif
