#!/bin/sh
test_description="Installing from a tarball, and running without the source"
. "$(dirname "$0")/lib/harness.sh"

# Tests that run as root use the installed program as nobody.
as_user() {
	if [ "$(id -u)" = 0 ]; then
		capture setpriv --reuid=65534 --regid=65534 --clear-groups env HOME="$place/work" "$@"
	else
		capture "$@"
	fi
}

# Where the system allows a network namespace.
offline() {
	if unshare -rn true 2>/dev/null; then unshare -rn "$@"; else "$@"; fi
}

place=$(mktemp -d) && chmod 755 "$place" && mkdir -m 777 "$place/work"
prefix="$place/stage/opt/grid mul"

test_expect_success "the tarball builds and installs with no network, from a prefix of BLIS, into PREFIX and DESTDIR" '
	make -C "$ROOT" dist BUILD="$place/dist" && tar -xzf "$place"/dist/gridmul-*.tar.gz && cd gridmul-* &&
	mkdir -p "$place/blis/include/blis" "$place/blis/lib" && cp "$(cc -print-file-name=libblis.a)" "$place/blis/lib" &&
	cp "$(echo "#include <blis.h>" | cc -M -x c - | grep -o "[^ ]*/blis.h")" "$place/blis/include/blis" &&
	offline env -u BUILD -u CFLAGS make -j2 install CFLAGS=-O0 BLIS_PREFIX="$place/blis" DESTDIR="$place/stage" PREFIX="/opt/grid mul" &&
	rm -r "$place/blis" && test -f "$prefix/share/doc/gridmul/docs/usage.md" && cd .. && rm -r gridmul-* &&
	test -f "$prefix/share/man/man1/gridmul.1" && test -f "$prefix/share/gridmul/jobscripts/hybrid.sbatch"
'

test_expect_success "an ordinary user multiplies, profiles and sweeps" '
	cp "$BUILD/tests/programs/behaviours" "$place" && (
		cd "$place/work" &&
		as_user "$MPIEXEC" -n 2 "$prefix/bin/gridmul" "$prefix/share/gridmul/configs/default.ini" --matrix.k=10 &&
		grep "^Verified: passed" out &&
		as_user "$MPIEXEC" -n 2 "$prefix/bin/gridmul" profile -- ../behaviours messages && grep ^Verdict err &&
		as_user "$prefix/bin/gridmul" sweep --sweep.size=50 --sweep.ranks=1,2 && test "$(grep -c passed study/results.csv)" = 2
	)
'

MPICC=${MPICC:-mpicc.mpich}
MPIFORT=$(echo "$MPICC" | sed s/mpicc/mpifort/)
examples=$prefix/share/gridmul/examples
command -v pkg-config >/dev/null && test_set_prereq PKG_CONFIG
command -v cmake >/dev/null && test_set_prereq CMAKE
command -v gfortran >/dev/null && test_set_prereq FORTRAN
command -v mpicc.openmpi >/dev/null && numpy "import mpi4py" 2>/dev/null && test_set_prereq MPI4PY
ln -s "$prefix" "$place/plain"
export PKG_CONFIG_PATH="$place/plain/lib/pkgconfig"

# The sum of the squares below 500.
gives_the_product() {
	capture env LD_LIBRARY_PATH="$place/plain/lib" "$@" && grep -Fx "C[0, 0] = 41541750" out
}

test_expect_success PKG_CONFIG "the C example, on the shared and the static library" '
	$MPICC -Wall -Werror "$examples/multiply.c" $(pkg-config --cflags --libs gridmul) && gives_the_product "$MPIEXEC" -n 4 ./a.out &&
	$MPICC "$examples/multiply.c" $(pkg-config --cflags --static --libs gridmul | sed s/-lgridmul/-l:libgridmul.a/) &&
	! ldd a.out | grep libgridmul && gives_the_product "$MPIEXEC" -n 3 ./a.out
'

test_expect_success CMAKE "the C example, through CMake" '
	cmake -S "$examples" -B cmake -DCMAKE_PREFIX_PATH="$prefix" && cmake --build cmake && gives_the_product "$MPIEXEC" -n 2 cmake/multiply
'

test_expect_success PKG_CONFIG,FORTRAN "the Fortran example" '
	$MPIFORT "$(pkg-config --variable=fortran_module gridmul)" "$examples/multiply.f90" $(pkg-config --libs gridmul) &&
	gives_the_product "$MPIEXEC" -n 3 ./a.out
'

test_expect_success PKG_CONFIG,FORTRAN "Fortran gives rates, by value, and gets a condition number" '
	cat >rates.f90 <<-\END &&
	use mpi
	use gridmul
	type(c_ptr) :: context
	type(gridmul_matrix) :: a
	real(c_double), target :: x(2, 2) = reshape([2, 0, 1, 4], [2, 2])
	real(c_double) :: rcond
	call mpi_init(i)
	i = gridmul_create(mpi_comm_world, 1, 1, context)
	a = gridmul_matrix(GRIDMUL_FLOAT64, 2, 2, 2, 2, c_loc(x), 2)
	print "(3i2)", gridmul_set_rates(context, 1d9, gridmul_link(1d-6, 1d9), gridmul_link()), &
	    gridmul_set_rates(context, 1d9, gridmul_link(), gridmul_link(0, 0, -1)), gridmul_gecon(context, a, a, [0_8, 1_8], rcond)
	print *, rcond > 0.5 .and. rcond <= 1
	call mpi_finalize(i)
	end
	END
	$MPIFORT "$(pkg-config --variable=fortran_module gridmul)" rates.f90 $(pkg-config --libs gridmul) && capture env LD_LIBRARY_PATH="$prefix/lib" ./a.out && test "$(xargs <out)" = "0 2 0 T"
'

# The build is the one that t120-python.sh and t710-other-mpis.sh use.
on_open_mpi() {
	env -u CFLAGS make -j2 -C "$ROOT" CFLAGS=-O0 MPICC=mpicc.openmpi BUILD="$BUILD/on-openmpi" "$@"
}

test_expect_success MPI4PY "the Python example, on the Open MPI of Debian's mpi4py, from a tree that was moved" '
	test -f "$prefix/lib/python3/site-packages/gridmul/py.typed" &&
	on_open_mpi install-library PREFIX="$place/first" && mv "$place/first" "$place/moved" &&
	capture env -u PYTHONDONTWRITEBYTECODE PYTHONPATH="$place/moved/lib/python3/site-packages" OMP_NUM_THREADS=1 \
		mpiexec.openmpi -n 3 "$PYTHON" "$examples/multiply.py" && grep -Fx "C[0, 0] = 41541750" out &&
	test "$(realpath "$place/moved/lib/python3/site-packages/gridmul/libgridmul.so.1")" = "$(realpath "$place/moved")/lib/libgridmul.so.1" &&
	on_open_mpi uninstall PREFIX="$place/moved" && test -z "$(find "$place/moved" -name "*gridmul*")"
'

test_expect_success MPI4PY "under a prefix that Python searches, the package needs no PYTHONPATH" '
	(
		export PYTHONUSERBASE="$place/user" && on_open_mpi install-library PREFIX="$place/user" PYTHON="$PYTHON" &&
		capture "$PYTHON" "$examples/multiply.py" && grep -Fx "C[0, 0] = 41541750" out
	)
'

[ -f /usr/share/lmod/lmod/init/bash ] && test_set_prereq LMOD
test_expect_success LMOD,PKG_CONFIG "the modulefile, under Lmod" '
	capture env -u PKG_CONFIG_PATH bash -c ". /usr/share/lmod/lmod/init/bash && module use \"$place/plain/share/modulefiles\" && module load gridmul &&
		$MPICC \"$examples/multiply.c\" -lgridmul && pkg-config --exists gridmul && $MPIEXEC -n 2 ./a.out && gridmul --matrix.size=50" &&
	grep -Fx "C[0, 0] = 41541750" out && grep "^Verified: passed" out
'

"$PYTHON" -m venv --system-site-packages "$place/venv" 2>/dev/null && numpy "import build" 2>/dev/null && test_set_prereq PIP
test_expect_success PIP,MPI4PY "pip installs an sdist on the MPI of mpi4py, and names a dependency that is missing" '
	(
		unset MPICC BUILD && export CFLAGS=-O0 LIMIT=200 && "$PYTHON" -m build --sdist --no-isolation --outdir "$place/sdist" "$ROOT" &&
		test_expect_code 1 capture env MPICC=absent-mpicc "$place/venv/bin/pip" install "$place"/sdist/*.tar.gz && grep "libmpich-dev: or set MPICC" err &&
		capture "$place/venv/bin/pip" install "$place"/sdist/*.tar.gz &&
		capture env OMP_NUM_THREADS=1 mpiexec.openmpi -n 2 "$place/venv/bin/python" "$examples/multiply.py" && grep -Fx "C[0, 0] = 41541750" out
	)
'

completions() {
	bash -c '. "$0/share/bash-completion/completions/gridmul"; COMP_LINE=$1 COMP_POINT=${#1}; read -ra COMP_WORDS <<<"$1"
		COMP_CWORD=$((${#COMP_WORDS[@]} - 1)); _gridmul "$0/bin/gridmul"; echo "${COMPREPLY[*]}"' "$prefix" "$1"
}

test_expect_success "bash completes commands, keys and choices" '
	test "$(completions "gridmul p")" = "plan profile" &&
	test "$(completions "gridmul sweep --sweep.ra")" = "--sweep.ranks=" &&
	test "$(completions "gridmul --matrix.type=f")" = "float32 float64"
'

test_expect_success "uninstall leaves no file" '
	make -C "$ROOT" uninstall DESTDIR="$place/stage" PREFIX="/opt/grid mul" && test -z "$(find "$place/stage" ! -type d)"
'

test_expect_success "plain make names what is missing, and installs nothing" '
	test_expect_code 2 capture make -C "$ROOT" BUILD="$place/other" MPICC=absent-mpicc && grep "set MPICC" err && ! grep Installing out
'

rm -rf "$place"

test_done
