#!/bin/sh
test_description="A program that runs alone runs the same with the drop-in"
. "$(dirname "$0")/lib/harness.sh"
. "$ROOT/tests/lib/scalapack.sh"

test_expect_success SCALAPACK "threads call at once, on grids of one rank and of two" '
	compile "$MPICC" guest -o guest -lscalapack-$FLAVOUR -lpthread &&
	accelerated 2 ./guest threads multiple 1 && handled gemm potrf &&
	accelerated 2 ./guest threads multiple 2 && handled gemm potrf &&
	accelerated 1 ./guest threads single 1 && holds ".handled == 54 and any(.shapes[].reason; . == \"called on a thread that may not use MPI\")"
'

# The reference BLAS has no OpenMP, so the drop-in is the first to load it.
SERIAL_BLAS=$(echo /usr/lib/*/blas):$(echo /usr/lib/*/lapack)
ls /usr/lib/*/blas/libblas.so.3 /usr/lib/*/lapack/liblapack.so.3 >/dev/null 2>&1 && test_set_prereq SERIAL_BLAS
for binding in OMP_PROC_BIND=close OMP_PLACES=threads GOMP_CPU_AFFINITY=0; do
	test_expect_success SCALAPACK,SERIAL_BLAS,TWO_CORES,UNSANITIZED "with $binding and no OpenMP of its own, no thread is pinned" '
		cpus=$(unset OMP_NUM_THREADS && nproc) && (export "$binding" OMP_NUM_THREADS=2 LD_LIBRARY_PATH="$SERIAL_BLAS" &&
			accelerated 2 ./guest masks $cpus && handled gemm &&
			on 1 profile -- ./guest masks $cpus)
	'
done

test_expect_success SCALAPACK "a work array of exactly the least length will do, though the query rounds it up" '
	accelerated 2 ./guest least_work && handled stedc
'

test_expect_success UNSANITIZED "functions of the program with ScaLAPACK's names in other spellings are left alone" '
	cat >own.c <<-\END &&
	double pdpotrf(char uplo, int n, double x) { return uplo == 76 ? n * x : 0; }
	int PDGEMM(int n) { return n + 1; }
	int pdgesv__(int n) { return n + 2; }
	END
	echo "double pdpotrf(char, int, double); int PDGEMM(int), pdgesv__(int);
		int main(void) { return pdpotrf(76, 4, 2.5) != 10 || PDGEMM(1) != 2 || pdgesv__(1) != 3; }" >main.c &&
	cc -shared -fPIC -o libown.so own.c && cc -o own main.c ./libown.so && alone accelerate -- ./own
'

test_expect_success UNSANITIZED "a ScaLAPACK with 8-byte integers gets every call untouched" '
	cat >wide.c <<-\END &&
	#include <stdio.h>
	int MPI_Get_library_version(char *text, int *length) { return *length = sprintf(text, "MPICH Open MPI"); }
	long numroc_(long *n) { return *n; }
	void blacs_gridinfo_(void) { puts("called with 4-byte integers"); }
	void blacs_get_(void) {}
	void pdgemm_(char *a, char *b, long *m) { printf("gemm %ld\n", *m); }
	void pdgemr2d_(long *m) { printf("gemr2d %ld\n", *m); }
	END
	echo "void pdgemm_(), pdgemr2d_(); int main(void) { long n = 500, zero = 0, one = 1, d[9] = {1, 0, 500, 500, 8, 8, 0, 0, 500}; double x = 1;
		pdgemm_(\"N\", \"N\", &n, &n, &n, &x, &x, &one, &one, d, &x, &one, &one, d, &x, &x, &one, &one, d);
		pdgemr2d_(&n, &n, &x, &one, &one, d, &x, &one, &one, d, &zero); }" >main.c &&
	cc -shared -fPIC -o libwide.so wide.c && cc -std=c11 -o wide main.c ./libwide.so && alone accelerate -- ./wide &&
	test "$(xargs <out)" = "gemm 500 gemr2d 500" && holds ".shapes | length == 2 and all(.reason | test(\"8-byte\"))"
'

test_expect_success MPICH5 "a program on MPI's standard ABI is forwarded, with the warning" '
	cat >abi.c <<-\END &&
	#include <stdio.h>
	void blacs_gridinfo_(int *context, int *rows, int *cols, int *row, int *col) { *rows = *cols = 1, *row = *col = 0; }
	void blacs_get_(int *context, int *what, int *value) { *value = 257; }
	void pdgemm_(void) { puts("forwarded"); }
	END
	echo "void pdgemm_(); int MPI_Init(int *, char ***), MPI_Finalize(void); static double a[64], c[64];
		int main(void) { int n = 8, one = 1, d[9] = {1, 0, 8, 8, 8, 8, 0, 0, 8}; MPI_Init(0, 0);
		pdgemm_(\"N\", \"N\", &n, &n, &n, a, a, &one, &one, d, a, &one, &one, d, a, c, &one, &one, d); return MPI_Finalize(); }" >main.c &&
	cc -shared -fPIC -o libabi.so abi.c && cc -std=c11 -o abi main.c ./libabi.so -L"$MPICH5/lib" -Wl,-rpath,"$MPICH5/lib" -lmpi_abi &&
	capture "$MPICH5/bin/mpiexec" -n 1 env LD_PRELOAD="$BUILD/libgridmul-pgemm.so" ./abi && test "$(cat out)" = forwarded && grep "another family of MPI" err
'

test_expect_success SCALAPACK,UNSANITIZED "the report says when ScaLAPACK was opened by name, and only then" '
	accelerated 1 "$PYTHON" -c "import ctypes; ctypes.CDLL(\"libscalapack-$FLAVOUR.so\")" && grep "warning: the program opened ScaLAPACK by name" err &&
	holds ".warnings | length == 1" && ! grep static err &&
	accelerated 1 ./guest threads multiple 1 && holds ".warnings == []"
'

test_done
