#!/bin/sh
test_description="The drop-in's other routines, under ScaLAPACK's testers and against NumPy"
. "$(dirname "$0")/lib/harness.sh"
. "$ROOT/tests/lib/scalapack.sh"

# The eigensolvers' testers take a minute in all, so the default is one type of each. The
# syevr testers leave VL and VU unset, and fail a case when either happens to be a NaN, even with
# ScaLAPACK alone. In single precision, half of an address is one in about 1 run of 30.
EIGEN_TESTERS=${EIGEN_TESTERS:-xstrd xzsep xdgsep xdsyevr}

for type in s d c z; do
	test_expect_success SCALAPACK,TESTERS,UNSANITIZED "PBLAS's level 3 tester for type $type, with its error exits" '
		cp "$TESTERS"/PBLAS/*3TST.dat . && accelerated 4 "$TESTERS/PBLAS/${type}pb3tst" >/dev/null &&
		grep "Error-exit tests completed" out && ! grep "ERROR \*\*" out err &&
		test "$(grep -cE "P[A-Z2]+ +16 +16 +0 +0" out)" -ge 8 &&
		holds "(.routines | length >= 7 and all(.handled >= 16 and .calls > .handled))"
	'
done

# ScaLAPACK's own p?pocon hangs in half of the real testers' runs on some processors, so its check is turned off.
for tester in xslu xdlu xclu xzlu xsllt xdllt xcllt xzllt xsinv xdinv xcinv xzinv xsqr xzqr xdls xcls $EIGEN_TESTERS; do
	test_expect_success SCALAPACK,TESTERS,UNSANITIZED "ScaLAPACK's tester $tester" '
		cp "$TESTERS"/*.dat . && case $tester in x[sd]llt) sed -i "/Test Cond/s/^T/F/" LLT.dat ;; esac &&
		accelerated 4 "$TESTERS/$tester" >/dev/null &&
		grep -E " [1-9][0-9]* tests completed and passed" out && grep " 0 tests completed and failed" out &&
		case $tester in *sep | *evr) ran "(sy|he)(ev|gv)" ;; *) handled "(getrf|potrf|sytrd|geqrf)" ;; esac
	'
done

test_expect_success SCALAPACK,TESTERS,UNSANITIZED "ScaLAPACK's tester xdsvd" '
	accelerated 4 "$TESTERS/xdsvd" >/dev/null && grep "^Passed" out && ! grep -i "^failed" out && handled gesvd
'

for seed in ${SEEDS:-1}; do
	test_expect_success SCALAPACK "products and moves in any layout, seed $seed" '
		against_numpy 3 1 products $seed 50 && handled "(sy|he)rk" "(sy|he)r2k" "(sy|he)mm" trmm "(tran|geadd)"
	'
	test_expect_success SCALAPACK "solves and factors, with ScaLAPACK's pivots and info, seed $seed" '
		against_numpy 4 2 factors $seed 70 && handled trsm potrf getrf trtri lauum "(sy|he)n?gst"
	'
	for machine in "2 1" "4 2"; do
		test_expect_success SCALAPACK "p?sygst of several steps, on ranks and nodes $machine, seed $seed" '
			against_numpy $machine pencils $seed 8 && handled "(sy|he)n?gst"
		'
	done
	test_expect_success SCALAPACK "p?gemr2d between grids on parts of the world, seed $seed" 'against_numpy 5 2 two_grids $seed 30 && handled gemr2d'
	for machine in "2 1" "6 2"; do
		test_expect_success SCALAPACK "the eigensolver's stages on hard spectra, on ranks and nodes $machine, seed $seed" '
			against_numpy $machine stages $seed 30 && handled "(sy|he)trd" stedc "(or|un)mtr"
		'
		test_expect_success SCALAPACK "the eigensolvers, on ranks and nodes $machine, seed $seed" '
			against_numpy $machine eigenproblems $seed 25 && handled "(sy|he)ev[dr]?$" "(sy|he)(ev|gv)x"
		'
		test_expect_success SCALAPACK "QR and the SVD, mixed with ScaLAPACK's own, on ranks and nodes $machine, seed $seed" '
			against_numpy $machine orthogonal $seed 16 && handled geqrf "(or|un)mqr" "(or|un)gqr" gesvd
		'
	done
done

test_expect_success SCALAPACK "checked and on two threads, right results pass" '
	(export GRIDMUL_PGEMM_VERIFY=on THREADS=2 && against_numpy 1 1 stages 3 30 && handled "(sy|he)trd" stedc "(or|un)mtr" &&
		against_numpy 1 1 factors 3 20 && handled trsm potrf getrf)
'

test_expect_success SCALAPACK "the report sets routines under their driver, and times the whole program" '
	"$MPICC" -O1 -D_GNU_SOURCE -I"$ROOT" "$ROOT/tests/bench/routine_peer.c" -o routines -lscalapack-$FLAVOUR -lm &&
	accelerated 2 env GRIDMUL_PGEMM=auto GRIDMUL_PGEMM_SKIP=syevd ./routines 1 32 d 1 syevd:800 trsm:8 &&
	holds ".called_by_program[0] | .routine == \"pdsyevd\" and .calls == 2 and .handled == 0 and .gridmul_seconds > .seconds / 2" &&
	holds "[.called_by_program[0].beneath[] | select(.handled == 2).routine] | sort == [\"pdormtr\", \"pdstedc\", \"pdsytrd\"]" &&
	holds ".wall_seconds > .routines[0].seconds and any(.routines[]; .routine == \"pdtrsm\" and .calls == 2 and .handled == 0)" &&
	grep -E "^pdsyevd +2 .*%" err && grep -E "^  pdsytrd +2 .* 100.0%" err && ! grep GFlop err && alone report r.json && grep "^pdsytrd .* gridmul$" out
'

test_expect_success SCALAPACK "GRIDMUL_PGEMM_SKIP leaves routines to ScaLAPACK, and GRIDMUL_PGEMM_MEMORY those that need more" '
	accelerated 2 env GRIDMUL_PGEMM_SKIP=syrk,GETRF ./routines 1 32 z 1 getrf:100 potrf:100 &&
	holds "[.routines[] | select(.routine | test(\"trf\")) | [.routine, .handled]] | sort == [[\"pzgetrf\", 0], [\"pzpotrf\", 2]]" &&
	accelerated 2 env GRIDMUL_PGEMM_MEMORY=2MB ./routines 1 32 d 1 stedc:700 && holds "any(.shapes[]; .routine == \"pdstedc\" and (.reason | test(\"memory\")))" &&
	refused 2 "GRIDMUL_PGEMM_SKIP names .pdtrsm." capture env GRIDMUL_PGEMM_SKIP=pdtrsm "$GRIDMUL" accelerate -- true
'

# The ranks are on two nodes, since the saboteur spoils messages.
for routine in syrk tran trsm potrf getrf trtri lauum sytrd stedc ormtr syevd geqrf gesvd; do
	test_expect_success SCALAPACK,MPICH,UNSANITIZED "a wrong $routine stops the job when it is checked" '
		case $routine in ormtr) skipped=sytrd,syr2k ;; syevd) skipped=tran ;; *) skipped= ;; esac &&
		test_expect_code 3 capture "$MPIEXEC" -n 2 env MPIR_CVAR_NUM_CLIQUES=2 GRIDMUL_PGEMM_VERIFY=on GRIDMUL_PGEMM_SKIP=$skipped SABOTAGE=isend \
			LD_PRELOAD="$BUILD/tests/saboteur.so $BUILD/libgridmul-pgemm.so" ./routines 1 32 d 1 $routine:300 &&
		grep "error: pd$routine .*verification failed" err
	'
done

test_expect_success SCALAPACK,UNSANITIZED "linked before a shared ScaLAPACK, it serves a program that calls no p?gemm" '
	"$MPICC" -O1 -D_GNU_SOURCE -I"$ROOT" "$ROOT/tests/programs/libraries/lu.c" -o linked -L"$BUILD" -Wl,-rpath,"$BUILD" \
		-Wl,--no-as-needed -lgridmul-pgemm -lscalapack-$FLAVOUR &&
	rm -f r.json && capture "$MPIEXEC" -n 1 ./linked && handled getrf
'

test_expect_success UNSANITIZED "linked before a static ScaLAPACK, it leaves the archive its routines" '
	echo "int puts(const char *); void pdtrsm_(void) { puts(\"archive\"); }" >archive.c && cc -c archive.c && ar rc libarchive.a archive.o &&
	echo "void pdtrsm_(void), pdgemm_(void); int main(int argc, char **argv) { argc > 1 ? pdgemm_() : pdtrsm_(); }" >main.c &&
	cc main.c -o static -L"$BUILD" -Wl,-rpath,"$BUILD" -lgridmul-pgemm libarchive.a && capture ./static && test "$(cat out)" = archive
'

test_expect_success UNSANITIZED "a plug-in that starts its own MPI as its last act still can" '
	printf "#include <mpi.h>\nint start(void) { return MPI_Init(0, 0); }\nint end(void) { return MPI_Finalize(); }\n" >plugin.c &&
	"$MPICC" -O2 -fPIC -shared -o plugin.so plugin.c && capture "$MPIEXEC" -n 1 env LD_PRELOAD="$BUILD/libgridmul-pgemm.so" "$PYTHON" -c \
		"import ctypes; plugin = ctypes.CDLL(\"./plugin.so\"); print(plugin.start(), plugin.end())" && test "$(cat out)" = "0 0"
'

test_done
