#!/bin/sh
test_description="The Python package, against NumPy, on Debian's mpi4py and on conda-forge's"
# conda-forge's mpi4py on MPICH 5. `.ci/needs mpich5` puts it here. It comes first, since sharness changes HOME.
CONDA=${MPI4PY_PREFIX:-$HOME/.cache/gridmul/mpi4py}
. "$(dirname "$0")/lib/harness.sh"

[ -x "$CONDA/bin/python" ] && test_set_prereq CONDA
/usr/bin/python3 -c 'import mpi4py, numpy' 2>/dev/null && test_set_prereq DEBIAN
command -v mpicc.openmpi >/dev/null && test_set_prereq OPENMPI_BUILD
command -v mpicc.mpich >/dev/null && test_set_prereq MPICH_BUILD
export OMP_NUM_THREADS=1 OPENBLAS_NUM_THREADS=1 LIMIT=60

# Usage: library_on FAMILY; sets $built to this run's build if that suits, or else to one for that MPI.
library_on() {
	family=$1 built=$BUILD
	if test "$(basename "$MPICC")" != "mpicc.$family" || ! test_have_prereq UNSANITIZED; then
		built=$BUILD/on-$family &&
			env -u CFLAGS make -j2 -C "$ROOT" BUILD="$built" MPICC="mpicc.$family" CFLAGS=-O0 library >/dev/null
	fi
}

# Usage: agrees RANKS SCRIPT; with $launcher, $python and $built. With -m mpi4py, a failed assertion ends all ranks.
agrees() {
	capture "$launcher" -n "$1" env PYTHONPATH="$built/python" \
		"$python" -W error -m mpi4py "$ROOT/tests/oracle/$2.py" && grep -x "all agree" out
}

# Usage: names_the_remedy PYTHON PATTERN
names_the_remedy() {
	test_expect_code 1 capture env PYTHONPATH="$built/python" "$1" -c "import gridmul" && grep "^ImportError: mpi4py uses $2" err
}

launcher=mpiexec.openmpi python=/usr/bin/python3
test_expect_success DEBIAN,OPENMPI_BUILD "Open MPI: results are NumPy's" '
	library_on openmpi && agrees 1 python_results && agrees 4 python_results
'
for ranks in 1 3 4 6; do
	test_expect_success DEBIAN,OPENMPI_BUILD "Open MPI: expressions, files and decompositions on $ranks ranks" 'agrees $ranks python_arrays'
done
test_expect_success DEBIAN,OPENMPI_BUILD "the examples that gather nothing" '
	capture "$launcher" -n 4 env PYTHONPATH="$built/python" "$python" "$ROOT/docs/examples/gaussian_process.py" 400 &&
	grep "^error of the prediction: 0.0[0-4]" out && numpy "np.save(\"x.npy\", np.random.default_rng(1).normal(5, [9, 3] + [0.1] * 8, (5000, 10)))" &&
	capture "$launcher" -n 3 env PYTHONPATH="$built/python" "$python" "$ROOT/docs/examples/pca.py" x.npy 2 scores.npy &&
	numpy "x = np.load(\"x.npy\"); u, s, _ = np.linalg.svd(x - x.mean(0), False); assert np.allclose(abs(np.load(\"scores.npy\")), abs(u * s)[:, :2])"
'
test_expect_success DEBIAN,OPENMPI_BUILD "Open MPI: errors are the same on every rank" 'agrees 3 python_errors'
test_expect_success DEBIAN,OPENMPI_BUILD "an exception on one rank ends the ranks that wait for it" '
	test_expect_code 1 capture "$launcher" -n 2 env PYTHONPATH="$built/python" "$python" -c "import gridmul, mpi4py.MPI
with gridmul.Context() as grid:
    a = grid.zeros((4, 4))
    1 / mpi4py.MPI.COMM_WORLD.rank
    a @ a" && grep ZeroDivisionError err
'
test_expect_success DEBIAN,OPENMPI_BUILD,TWO_CORES "with OMP_PROC_BIND, the import pins nothing" '
	capture env OMP_PROC_BIND=close PYTHONPATH="$built/python" LD_LIBRARY_PATH="$(echo /usr/lib/*/blas):$(echo /usr/lib/*/lapack)" "$python" -c "import os
before = os.sched_getaffinity(0)
import gridmul
assert os.sched_getaffinity(0) == before"
'
test_expect_success CONDA,OPENMPI_BUILD "an mpi4py on MPICH refuses a build on Open MPI, and names its own compiler" '
	library_on openmpi && names_the_remedy "$CONDA/bin/python" "MPICH .* built on Open MPI .* MPICC=$(realpath "$CONDA")/bin/mpicc$"
'

launcher=$CONDA/bin/mpiexec python=$CONDA/bin/python
test_expect_success CONDA,MPICH_BUILD "a build on Debian's MPICH, under MPICH 5: results are NumPy's" '
	library_on mpich && agrees 2 python_results && agrees 2 python_arrays
'
test_expect_success CONDA,MPICH_BUILD "MPICH 5, on two nodes: errors are the same on every rank" '
	(export MPIR_CVAR_NUM_CLIQUES=2 && agrees 3 python_errors)
'
test_expect_success DEBIAN,MPICH_BUILD "an mpi4py on Open MPI refuses a build on MPICH, and names its own compiler" '
	library_on mpich && names_the_remedy /usr/bin/python3 "Open MPI .* built on MPICH .* MPICC=mpicc.openmpi$"
'

test_done
