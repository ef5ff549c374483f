# shellcheck shell=sh
# Sourced by every test script. It starts sharness in a scratch folder under the build folder.
ROOT=$(cd "$(dirname "$0")/.." && pwd)
BUILD=${BUILD:-$ROOT/build}
GRIDMUL=$BUILD/gridmul
MPIEXEC=${MPIEXEC:-$(command -v mpiexec.mpich || echo mpiexec)}
MPICC=${MPICC:-$(command -v mpicc.mpich || echo mpicc)}
LIMIT=${LIMIT:-120}
for PYTHON in ${PYTHON:-python3 /usr/bin/python3}; do
	"$PYTHON" -c 'import numpy, scipy' 2>/dev/null && break
done
export ROOT BUILD GRIDMUL MPIEXEC LIMIT PYTHONDONTWRITEBYTECODE=1
export OMPI_ALLOW_RUN_AS_ROOT=1 OMPI_ALLOW_RUN_AS_ROOT_CONFIRM=1
export OMPI_MCA_rmaps_base_oversubscribe=1 PRTE_MCA_rmaps_default_mapping_policy=:oversubscribe
export OMPI_MCA_hwloc_base_binding_policy=none OMPI_MCA_odls_base_sigkill_timeout=0 OMPI_MCA_orte_execute_quiet=1
# Looking for devices takes half of MPI_Init's time on a virtual machine.
export HWLOC_PLUGINS_PATH=/nonexistent HWLOC_COMPONENTS=-linux:pci
export UBSAN_OPTIONS=halt_on_error=1
# Preloaded, it keeps MPI from spinning, which takes most of the time when ranks outnumber cores.
export YIELDING="$BUILD/tests/bench/yielding.so" ASAN_OPTIONS=verify_asan_link_order=0
export LSAN_OPTIONS="suppressions=$ROOT/tests/lib/leaks.txt:print_suppressions=0"
unset OMP_NUM_THREADS OMP_PROC_BIND OMP_PLACES BLIS_ARCH_TYPE SLURM_JOB_ID MAKEFLAGS MAKELEVEL

export SHARNESS_TEST_SRCDIR="$ROOT/tests"
mkdir -p "$BUILD/scratch" && cd "$BUILD/scratch" || exit 1
# shellcheck source=/dev/null
. "${SHARNESS:-/usr/share/sharness/sharness.sh}"

# prove hides a test's output, so the end of a failed one's is kept for make to show.
if [ "${HARNESS_ACTIVE:-}" ]; then
	transcript=$BUILD/scratch/$(basename "$0" .sh).log
	: >"$transcript"
	exec 3>>"$transcript" 4>&3
	test_failure_() {
		test_failure=$((test_failure + 1))
		echo "not ok ${test_count:?} - $1"
		tail -n 12 "$transcript" >"${transcript%.log}.$test_count.failed"
	}
fi

cc_with_hdf5() {
	"$MPICC" ${HDF5_PREFIX:+-isystem "$HDF5_PREFIX/include"} -idirafter /usr/include/hdf5/serial "$@"
}

# Prerequisites come from the machine and from what make was told. One that asked the product would
# skip its tests just when the product broke.
"$MPICC" -v 2>&1 | grep -q "for MPICH" && test_set_prereq MPICH
[ "${HDF5:-}" != no ] && cc_with_hdf5 -M -include hdf5.h -x c /dev/null >/dev/null 2>&1 &&
	"$PYTHON" -c 'import importlib.util, sys; sys.exit(not importlib.util.find_spec("h5py"))' && test_set_prereq HDF5
grep -q avx2 /proc/cpuinfo && test_set_prereq AVX2
[ "$(nproc)" -ge 2 ] && test_set_prereq TWO_CORES
# A program that was built without the sanitizer must preload it to use a library that was built with it.
SANITIZER=
if grep -q "fsanitize=[a-z,-]*address" "$BUILD/flags"; then
	SANITIZER=$("$MPICC" -print-file-name=libasan.so)
else
	test_set_prereq UNSANITIZED
fi
unshare -rm true 2>/dev/null && test_set_prereq NAMESPACES
"$ROOT/tests/lib/slow-link" 500 true 2>/dev/null && test_have_prereq MPICH && test_set_prereq SLOW_LINK
test_have_prereq SLOW_LINK && "$ROOT/tests/lib/cluster" 1 1 500 true 2>/dev/null && test_set_prereq CLUSTER

# These leave the output in `out` and `err`.
capture() {
	timeout -k 5 "$LIMIT" "$@" >out 2>err </dev/null
	capture_code=$?
	cat out err
	return $capture_code
}

alone() {
	capture "$GRIDMUL" "$@"
}

on() {
	on_ranks=$1
	shift
	if [ $((on_ranks + ${CORES_ARE_SHARED:-0})) -gt "$(nproc)" ] && test_have_prereq MPICH; then
		capture "$MPIEXEC" -n "$on_ranks" env LD_PRELOAD="${LD_PRELOAD:-} $YIELDING" "$GRIDMUL" "$@"
	else
		capture "$MPIEXEC" -n "$on_ranks" "$GRIDMUL" "$@"
	fi
}

# Usage: sized RANKS M N K [OPTION...]. The record is r.json.
sized() {
	sized_ranks=$1 sized_m=$2 sized_n=$3 sized_k=$4
	shift 4
	on "$sized_ranks" --matrix.m="$sized_m" --matrix.n="$sized_n" --matrix.k="$sized_k" --output.json=r.json "$@"
}

# Usage: refused CODE PATTERN COMMAND...
refused() {
	refused_code=$1 refused_pattern=$2
	shift 2
	test_expect_code "$refused_code" "$@" &&
		test "$(grep -c '^gridmul: error' err)" = 1 &&
		grep -E -- "$refused_pattern" err
}

# Usage: holds FILTER [FILE]
holds() {
	jq -e "$1" "${2:-r.json}" >/dev/null || {
		echo "does not hold: $1"
		return 1
	}
}

oracle() {
	oracle_script=$1
	shift
	"$PYTHON" "$ROOT/tests/oracle/$oracle_script.py" "$@"
}

# Usage: under_python RANKS NODES SCRIPT ARGUMENT...; an oracle that calls the library, or what $PRELOADED names.
# Its threads outnumber the cores, so the idle ones sleep instead of spinning.
under_python() {
	python_ranks=$1 python_nodes=$2 python_script=$3
	shift 3
	capture env MPIR_CVAR_NUM_CLIQUES="$python_nodes" "$MPIEXEC" -n "$python_ranks" env LD_PRELOAD="$SANITIZER $YIELDING ${PRELOADED:-}" \
		ASAN_OPTIONS=detect_leaks=0 OPENBLAS_NUM_THREADS=1 OMP_NUM_THREADS="${THREADS:-1}" OMP_WAIT_POLICY=passive \
		"$PYTHON" "$ROOT/tests/oracle/$python_script.py" "$python_ranks" "$@"
}

numpy() {
	"$PYTHON" -c "import numpy as np, scipy.io
$1"
}

# Runs the command until it succeeds, for about a minute.
eventually() {
	eventually_tries=600
	until "$@"; do
		[ $((eventually_tries -= 1)) -gt 0 ] || return 1
		sleep 0.1
	done
}

# Succeeds if gridmul has left nothing in /dev/shm since that was listed in the file shm-before.
no_new_segments() {
	! find /dev/shm -name "gridmul-*" -printf "%f\n" | grep -vxFf shm-before
}

# Usage: sabotaged WHAT RANKS OPTION...; see saboteur.c.
sabotaged() {
	sabotaged_what=$1
	sabotaged_ranks=$2
	shift 2
	capture "$MPIEXEC" -n "$sabotaged_ranks" env SABOTAGE="$sabotaged_what" \
		LD_PRELOAD="$BUILD/tests/saboteur.so" "$GRIDMUL" "$@"
}

# Usage: faulty FAULT RANKS OPTION...; see faults.c.
faulty() {
	faulty_what=$1
	faulty_ranks=$2
	shift 2
	capture "$MPIEXEC" -n "$faulty_ranks" env FAULT="$faulty_what" "$BUILD/tests/gridmul-faulty" "$@"
}
