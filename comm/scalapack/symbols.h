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
#ifdef WITHOUT_VERSIONS
#define EXPORT(function, name, version) __attribute__((alias(#function))) __typeof__(function) name;
#else
#define EXPORT(function, name, version)                                                            \
    __attribute__((alias(#function))) __typeof__(function) exported_##name;                        \
    __asm__(".symver exported_" #name "," #name version);
#endif

// Only the spelling with one underscore is taken. A function under any other, such as `pdgemm`,
// may be the program's own, with arguments that could not be passed on untouched.
#define EXPORT_FORTRAN(function, name, version) EXPORT(function, name##_, version)

// `EACH_##symbols` turns a row's symbols into the start of EACH_SYMBOL's arguments. That then calls
// DEFINE(symbol, type, ...) for each of them.
#define EACH_SYMBOL(...) APPLY(__VA_ARGS__)
#define APPLY(TYPES, ...) TYPES(__VA_ARGS__)
#define EACH_REAL(...) REAL_TYPES, __VA_ARGS__
#define EACH_COMPLEX(...) COMPLEX_TYPES, __VA_ARGS__
#define EACH_ALL(...) ALL_TYPES, __VA_ARGS__
#define REAL_TYPES(s, d, DEFINE, ...)                                                              \
    DEFINE(s, GRIDMUL_FLOAT32, __VA_ARGS__) DEFINE(d, GRIDMUL_FLOAT64, __VA_ARGS__)
#define COMPLEX_TYPES(c, z, DEFINE, ...)                                                           \
    DEFINE(c, GRIDMUL_COMPLEX64, __VA_ARGS__) DEFINE(z, GRIDMUL_COMPLEX128, __VA_ARGS__)
#define ALL_TYPES(s, d, c, z, ...) REAL_TYPES(s, d, __VA_ARGS__) COMPLEX_TYPES(c, z, __VA_ARGS__)
// NOLINTEND(bugprone-macro-parentheses,bugprone-reserved-identifier)

#endif
