# shellcheck shell=sh
# For the tests of the drop-in. Sourced after harness.sh.
FLAVOUR=openmpi OTHER=mpich
test_have_prereq MPICH && FLAVOUR=mpich OTHER=openmpi
TESTERS=$(echo /usr/lib/*/scalapack/$FLAVOUR-tests)
# Debian's ScaLAPACK goes only with Debian's MPI.
ls /usr/lib/*/libscalapack-$FLAVOUR.so >/dev/null 2>&1 && command -v "$MPICC" | grep -qE "^(/usr)?/bin/" &&
	test_set_prereq SCALAPACK
ls /usr/lib/*/libscalapack-$OTHER.so >/dev/null 2>&1 && command -v mpicc.$OTHER >/dev/null && test_set_prereq OTHER_MPI
# conda-forge's MPICH 5 with its ScaLAPACK. `.ci/needs mpich5` puts them here, and sharness has moved $HOME.
MPICH5=${MPICH5_PREFIX:-$(getent passwd "$(id -u)" | cut -d: -f6)/.cache/gridmul/mpich5}
[ -f "$MPICH5/lib/libscalapack.so" ] && test_have_prereq MPICH,UNSANITIZED && test_set_prereq MPICH5
[ -d "$TESTERS" ] && test_set_prereq TESTERS
export SCALAPACK=libscalapack-$FLAVOUR.so GRIDMUL_PGEMM=always GRIDMUL_PGEMM_REPORT=r.json OMP_NUM_THREADS=1 OPENBLAS_NUM_THREADS=1

# ScaLAPACK and its testers do not free all that they allocate.
export ASAN_OPTIONS="$ASAN_OPTIONS:detect_leaks=0"

# Usage: accelerated RANKS PROGRAM ARGS...
accelerated() {
	accelerated_ranks=$1
	shift
	rm -f r.json && capture "$MPIEXEC" -n "$accelerated_ranks" env LD_PRELOAD="$SANITIZER $YIELDING" "$GRIDMUL" accelerate -- "$@"
}

# Usage: against_numpy RANKS NODES KIND SEED COUNT
against_numpy() {
	rm -f r.json && PRELOADED=$BUILD/libgridmul-pgemm.so under_python "$1" "$2" routines scalapack "$3" "$4" "$5"
}

# Usage: ran ROUTINE...; gridmul ran each, in some type.
ran() {
	for routine; do holds "any(.routines[]; .handled > 0 and (.routine | test(\"^p.$routine\")))" || return 1; done
}

# The same, and nothing was forwarded.
handled() {
	holds ".forwarded == 0" && ran "$@"
}

# Usage: compile COMPILER PROGRAM OPTION...
compile() {
	compile_with=$1 compile_source=$ROOT/tests/scalapack/$2.c
	shift 2
	$compile_with -O2 -D_GNU_SOURCE -I"$ROOT" "$compile_source" "$@" -lm
}
