#!/bin/sh
test_description="Programs with another MPI, or without a shared ScaLAPACK"
. "$(dirname "$0")/lib/harness.sh"
. "$ROOT/tests/lib/scalapack.sh"

export MPICH_CC="${MPICH_CC:-cc}"

# Usage: warned PATTERN; once, and before the program's own first line.
warned() {
	test "$(grep -c "nothing will be accelerated" err)" = 1 && head -n 1 err | grep -E -- "$1"
}

test_expect_success "accelerate says that a program has no ScaLAPACK, even behind env, and runs it" '
	echo "#include <mpi.h>
	#include <stdio.h>
	int main(void) { MPI_Init(0, 0); perror(\"started\"); return MPI_Finalize(); }" >plain.c && "$MPICC" plain.c -o plain &&
	accelerated 2 ./plain "a b" && warned "./plain has no ScaLAPACK.*gridmul profile -- ./plain .a b.$" && grep started err &&
	accelerated 1 env A=1 ./plain && warned "./plain has no ScaLAPACK"
'

test_expect_success "of a script it says nothing" '
	printf "#!/bin/sh\necho started\n" >script && chmod +x script && accelerated 1 ./script ./plain && grep started out && ! grep "nothing will" err
'

# Debian has no static ScaLAPACK, so an archive stands in, with one routine and the message that every BLACS has.
test_expect_success UNSANITIZED "it says that ScaLAPACK is static, even when stripped, until the program is linked as it says" '
	echo "int puts(const char *); void blacs_gridinfo_(void) { puts(\"BLACS ERROR\"); }" >blacs.c && echo "void pdgemm_(void) {}" >gemm.c &&
	echo "void pdgemm_(void), blacs_gridinfo_(void); int main(int n, char **v) { if (n > 1) pdgemm_(), blacs_gridinfo_(); }" >static.c &&
	cc -c blacs.c gemm.c && ar rcs libscalapack.a blacs.o gemm.o && "$MPICC" static.c -L. -lscalapack -o static &&
	accelerated 1 ./static && warned "static ScaLAPACK" && strip static && accelerated 1 ./static && warned "static ScaLAPACK" &&
	"$MPICC" static.c -L. -L"$BUILD" -Wl,-rpath,"$BUILD" $(sed -n "s/.*mpifort \.\.\. //p" err) -o static &&
	accelerated 1 ./static && ! grep "nothing will" err
'

test_expect_success SCALAPACK "it has no warning for a program that it can speed up" '
	compile "$MPICC" client -o client -lscalapack-$FLAVOUR && accelerated 2 ./client plain && ! grep "nothing will" err && holds ".handled == 2"
'

test_expect_success SCALAPACK,OTHER_MPI "accelerate and profile name the compiler for another family of MPI" '
	compile mpicc.$OTHER client -o other -lscalapack-$OTHER && capture mpiexec.$OTHER -n 2 "$GRIDMUL" accelerate -- ./other plain &&
	warned "another MPI.*make MPICC=mpicc.$OTHER$" && refused 1 "another MPI.*make MPICC=mpicc.$OTHER$" alone profile -- ./other plain
'

test_expect_success MPICH5 "a build on one MPICH accelerates and profiles a program on MPICH 5" '
	compile "$MPICH5/bin/mpicc" client -o five -Wl,-rpath,"$MPICH5/lib" -lscalapack && set -- "$MPICH5/bin/mpiexec" -n 2 "$GRIDMUL" &&
	capture "$@" accelerate -- ./five plain && ! grep warning err && holds ".handled == 2" &&
	capture "$@" profile --output.json=p.json -- ./five plain && ! grep "MPI library" err &&
	holds ".machine.ranks == 2 and (.machine.mpi_library | test(\"MPICH 5\")) and (.profile.calls | length > 0)" p.json
'

test_expect_success MPICH5 "a program that reaches MPICH 5 only through ScaLAPACK keeps it under the profiler" '
	cc -O2 -D_GNU_SOURCE -I"$ROOT" "$ROOT/tests/programs/libraries/lu.c" -L"$MPICH5/lib" -Wl,-rpath,"$MPICH5/lib" -lscalapack -o indirect &&
	alone profile --output.json=p.json -- ./indirect && grep -F "$MPICH5/" out && ! grep "MPI library" err &&
	holds ".profile.libraries[0].function == \"pdgetrf_\"" p.json
'

test_expect_success MPICH5 "and its library serves a program on MPICH 5" '
	"$MPICH5/bin/mpicc" -I"$ROOT/comm/api" "$ROOT/docs/examples/multiply.c" -L"$BUILD" -Wl,-rpath,"$BUILD:$MPICH5/lib" -lgridmul -o example &&
	"$MPICC" -I"$ROOT/comm/api" "$ROOT/docs/examples/multiply.c" -L"$BUILD" -Wl,-rpath,"$BUILD" -lgridmul -o native &&
	capture "$MPIEXEC" -n 2 ./native && sort out >expected && test -s expected &&
	capture "$MPICH5/bin/mpiexec" -n 2 ./example && sort out >actual && test_cmp expected actual
'

test_done
