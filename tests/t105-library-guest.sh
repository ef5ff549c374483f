#!/bin/sh
test_description="libgridmul in programs that are short of something, or have a BLAS of their own"
. "$(dirname "$0")/lib/harness.sh"

HARDSHIP=$BUILD/tests/hardship
echo "#include <mpi.h>
int has_sessions[MPI_VERSION - 4];" | $MPICC -fsyntax-only -x c - 2>/dev/null && test_set_prereq SESSIONS
echo "int main(void) {}" | cc -x c - -lopenblas -lblis 2>/dev/null && test_set_prereq OPENBLAS

while read -r name needs claim; do
	test_expect_success "$needs" "$claim" 'capture "$MPIEXEC" -n 2 "$HARDSHIP" $name'
done <<'END'
communicators MPICH with two, one or no communicators left, making a context gives code 1
sessions SESSIONS a communicator from MPI Sessions works
worker_traps UNSANITIZED threads that a call starts have the program's traps
address_space UNSANITIZED with 10 MB of address space to spare, a call gets fewer threads or code 1
back_to_back TWO_CORES a hundred thousand calls in a row neither hang nor lose a term
END

while read -r rows cols transport routines; do
	test_expect_success UNSANITIZED "whichever MPI call fails on one rank of $rows x $cols ($transport), all get code 1 and no file is left" '
		ls /dev/shm >shm-before &&
		capture "$MPIEXEC" -n $((rows * cols)) env LD_PRELOAD="$YIELDING" "$BUILD/tests/failing_mpi" $rows $cols $transport $routines &&
		no_new_segments
	'
done <<'END'
1 2 mpi gemm syr2k symm geadd trsm potrf
2 1 shared gemm trsm potrf getrf
2 2 mpi gemm trsm potrf
END

test_expect_success "ending a context waits for nobody" 'capture "$MPIEXEC" -n 2 "$HARDSHIP" endings'

test_expect_success NAMESPACES,MPICH "after a call that is too large for /dev/shm, small ones share again" '
	capture unshare -rm sh -c "mount -t tmpfs -o size=24m tmpfs /dev/shm && \"\$@\" && ! ls /dev/shm | grep gridmul" - \
		env UCX_TLS=sysv,self "$MPIEXEC" -n 2 "$HARDSHIP" small_shared_memory
'

# Usage: threads_when_siblings_are LIST_OF_CPU0 LIST_OF_CPU1
threads_when_siblings_are() {
	echo "$1" >./0 && echo "$2" >./1 && capture unshare -rm sh -c '
		for cpu in 0 1; do mount --bind $cpu /sys/devices/system/cpu/cpu$cpu/topology/thread_siblings_list || exit; done
		exec taskset -c 0,1 "$0" threads' "$HARDSHIP"
}

test_expect_success NAMESPACES,TWO_CORES "two hyperthreads are one core" '
	threads_when_siblings_are 0 1 && grep -x 2 out && threads_when_siblings_are 0-1 0-1 && grep -x 1 out
'

test_expect_success "no value of a variable of BLIS harms the program" '
	for kernel in zen3 haswell "" skx 0 99 -1 nonsense; do
		capture env BLIS_ARCH_TYPE=$kernel BLIS_ARCH_DEBUG=1 BLIS_NUM_THREADS=-3 BLIS_IC_NT=99 "$HARDSHIP" threads &&
		test_must_be_empty err || return 1
	done
'

test_expect_success OPENBLAS,UNSANITIZED "the program keeps its own BLAS, in any link order" '
	cat >blas.c <<-\END &&
	#define _GNU_SOURCE
	#include <dlfcn.h>
	#include <gridmul.h>
	#include <stdio.h>
	void openblas_get_config(void);
	int main(void) {
		Dl_info object;
		return !gridmul_error(0) || !dladdr(dlsym(RTLD_DEFAULT, "dgemm_"), &object) || puts(object.dli_fname) < 0 || dlsym(RTLD_DEFAULT, "bli_init");
	}
	END
	echo "void dgemm_(void); void (*blas)(void) = dgemm_;" >uses.c && cc -shared -fPIC -o libuses.so uses.c -lopenblas &&
	for libraries in "-lgridmul ./libuses.so" "-l:libgridmul.a -fopenmp -lm ./libuses.so"; do
		$MPICC -I"$ROOT/comm/api" -o blas blas.c -L"$BUILD" -Wl,-rpath,"$BUILD",--no-as-needed $libraries -rdynamic &&
		capture ./blas && grep openblas out || return 1
	done &&
	$MPICC -I"$ROOT/comm/api" -o blas blas.c uses.c "$BUILD/libgridmul.a" -fopenmp -lm -lopenblas && nm blas | grep " U dgemm_"
'

test_done
