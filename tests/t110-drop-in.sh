#!/bin/sh
test_description="The drop-in p?gemm, in awkward programs"
. "$(dirname "$0")/lib/harness.sh"
. "$ROOT/tests/lib/scalapack.sh"

test_expect_success SCALAPACK "row-major, permuted and disjoint grids on five ranks; offsets, guards and NaN" '
	compile "$MPICC" client -o client -lscalapack-$FLAVOUR && accelerated 5 ./client grids && holds ".handled == 27 and .forwarded == 0" &&
	grep "^On rank 0, gridmul ran 27 calls" err && alone report r.json && grep "^pdgemm .* gridmul$" out
'

test_expect_success SCALAPACK "5000 grids in turn leak nothing" 'accelerated 2 ./client churn && holds ".handled == 5000"'

test_expect_success SCALAPACK "auto takes a large call, and forwards a small one on the same grid" '
	accelerated 2 env GRIDMUL_PGEMM=auto ./client mixed && holds "[.shapes[] | [.m >= 480, .ran_by]] | sort == [[false, \"scalapack\"], [true, \"gridmul\"]]"
'

while read -r name reason setting; do
	test_expect_success SCALAPACK "a call is forwarded on all ranks as $reason" '
		accelerated 2 env $setting ./client $name && holds ".handled == 0 and .forwarded > 0 and (.shapes[0].reason | test(\"$reason\"))"
	'
done <<'END'
replicated replicated
small small GRIDMUL_PGEMM=auto
plain memory GRIDMUL_PGEMM_MEMORY=100kB
plain off GRIDMUL_PGEMM=off
END

test_expect_success SCALAPACK "preloaded, it is silent however the program ends, and takes none of its BLAS" '
	for ending in blacs_exit finalize; do
		test_expect_code 7 capture env OMPI_MCA_odls_base_sigkill_timeout=1 \
			"$MPIEXEC" -n 2 env LD_PRELOAD="$BUILD/libgridmul-pgemm.so" ./client $ending 7 &&
		test_must_be_empty out && test_must_be_empty err && holds ".handled > 0" || return 1
	done &&
	{ accelerated 2 ./client no_finalize || test $capture_code != 124; } && ! grep -i "gridmul: \|segmentation" out err &&
	ldd "$BUILD/libgridmul-pgemm.so" >needs && grep libc.so needs && ! grep -E "blis|mpi|gomp" needs
'

test_expect_success SCALAPACK "linked before ScaLAPACK, with traps on and every product checked" '
	compile "$MPICC" client -o linked -L"$BUILD" -Wl,-rpath,"$BUILD" -lgridmul-pgemm -lscalapack-$FLAVOUR && rm -f r.json &&
	capture "$MPIEXEC" -n 2 env GRIDMUL_PGEMM_VERIFY=on ./linked traps && holds ".handled == 1"
'

test_expect_success SCALAPACK,MPICH "a wrong product stops the job when it is checked" '
	test_expect_code 3 accelerated 2 env MPIR_CVAR_NUM_CLIQUES=2 GRIDMUL_PGEMM_VERIFY=on SABOTAGE=isend \
		LD_PRELOAD="$BUILD/tests/saboteur.so $BUILD/libgridmul-pgemm.so" ./client plain && grep "error: pdgemm .*verification failed" err
'

test_expect_success SCALAPACK "together with the profiler, in either order" '
	accelerated 2 "$GRIDMUL" profile -- ./client plain && grep ^Verdict err && holds ".handled == 2" && rm r.json &&
	on 2 profile -- "$GRIDMUL" accelerate -- ./client plain && grep ^Verdict err && holds ".handled == 2"
'

test_expect_success SCALAPACK,OTHER_MPI "a program on another MPI is forwarded" '
	compile mpicc.$OTHER client -o other -lscalapack-$OTHER && capture mpiexec.$OTHER -n 2 "$GRIDMUL" accelerate -- ./other plain &&
	holds ".handled == 0 and (.shapes[0].reason | test(\"another MPI\"))" &&
	capture mpiexec.$OTHER -n 2 env LD_PRELOAD="$BUILD/libgridmul-pgemm.so" ./other plain && test "$(grep -c "another family of MPI.*make MPICC" err)" = 1
'

test_expect_success "a bad setting is refused before the program starts" '
	refused 2 "GRIDMUL_PGEMM=.sometimes. is not valid" capture "$MPIEXEC" -n 2 env GRIDMUL_PGEMM=sometimes "$GRIDMUL" accelerate -- true &&
	refused 2 "no program to accelerate" alone accelerate
'

test_done
