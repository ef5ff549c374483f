#!/bin/sh
test_description="The drop-in and the library, built on each other MPI that is installed"
. "$(dirname "$0")/lib/harness.sh"
. "$ROOT/tests/lib/scalapack.sh"
. "$ROOT/tests/lib/untidy.sh"

export MPICH_CC="${MPICH_CC:-cc}"

# Usage: build_on COMPILER LAUNCHER NAME SCALAPACK...
build_on() {
	compiler=$1 launcher=$2 libraries=$BUILD/on-$3 && shift 3 &&
		env -u CFLAGS make -j2 -C "$ROOT" BUILD="$libraries" MPICC="$compiler" CFLAGS=-O0 \
			"$libraries/libgridmul-pgemm.so" "$libraries/tests/guest" "$libraries/tests/hardship" \
			"$libraries/tests/failing_mpi" >/dev/null &&
		compile "$compiler" untidy -o untidy "$@"
}

# Usage: library_as_a_guest NEEDS NAME CASE...
library_as_a_guest() {
	needs=$1 name=$2 && shift 2 && cases=$*
	test_expect_success "$needs" "$name: the library refuses bad arguments, and copes with failing MPI calls and $cases" '
		capture "$launcher" -n 2 "$libraries/tests/failing_mpi" 2 1 mpi gemm trsm potrf &&
		capture "$launcher" -n 4 env LD_PRELOAD="$YIELDING" "$libraries/tests/guest" errors &&
		for case in $cases; do capture "$launcher" -n 2 "$libraries/tests/hardship" $case || return 1; done
	'
}

test_expect_success SCALAPACK,OTHER_MPI "it builds on $OTHER" 'build_on mpicc.$OTHER mpiexec.$OTHER $OTHER -lscalapack-$OTHER'
untidy_programs SCALAPACK,OTHER_MPI "$OTHER"
library_as_a_guest SCALAPACK,OTHER_MPI "$OTHER" endings

export LDFLAGS="-Wl,-rpath,$MPICH5/lib"
test_expect_success MPICH5 "it builds on MPICH 5" 'build_on "$MPICH5/bin/mpicc" "$MPICH5/bin/mpiexec" mpich5 "$LDFLAGS" -lscalapack'
untidy_programs MPICH5 "MPICH 5"
library_as_a_guest MPICH5 "MPICH 5" endings sessions communicators

test_done
