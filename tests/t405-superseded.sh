#!/bin/sh
test_description="A sweep that runs again after its software or files have changed"
. "$(dirname "$0")/lib/harness.sh"

# A copy that the tests may change.
mkdir bin && cp "$GRIDMUL" "$BUILD/libgridmul-profile.so" bin && GRIDMUL=$PWD/bin/gridmul
BEHAVIOURS=$BUILD/tests/programs/behaviours

# Usage: reruns CAUSE COMMAND...
reruns() {
	reruns_cause=$1
	shift
	"$@" && grep "warning: $reruns_cause has changed, so 1 earlier point" err && grep "point 1 of 1" err
}

reuses() {
	"$@" && grep "1 of 1 points are already finished" err && ! grep "point 1 of" err
}

test_expect_success "another gridmul supersedes a point, which comes back with the first" '
	set -- alone sweep --sweep.size=20 && "$@" && cp -r study saved && touch "$GRIDMUL" && reuses "$@" &&
	echo >>"$GRIDMUL" && reruns gridmul "$@" && diff -r saved/points study/superseded && test_cmp saved/study.json study/earlier-study.json &&
	cp "$BUILD/gridmul" bin && reuses "$@" && diff -r saved/points study/points && test "$(ls study/superseded | wc -l)" = 1
'

test_expect_success "so does another MPI library of the same version, or a setting of MPI" '
	set -- "$GRIDMUL" sweep --sweep.size=20 && mkdir mpi &&
	cp "$(ldd "$GRIDMUL" | awk "/libmpi(ch)?\.so/ { print \$3 }")" mpi && echo >>mpi/"$(ls mpi)" &&
	reruns MPI capture env LD_LIBRARY_PATH="$PWD/mpi" "$@" && reuses capture "$@" &&
	reruns "an environment variable of MPI" capture env UCX_TLS=all "$@" && test "$(ls study/superseded | wc -l)" = 3
'

test_expect_success "so does another launcher, its options, its contents or a file that it names" '
	printf "#!/bin/sh\nshift\nexec %s \"\$@\"\n" "$MPIEXEC" >launcher && chmod +x launcher && echo 1 >hosts &&
	set -- alone sweep --sweep.size=20 --sweep.directory=launched && "$@" &&
	reruns "the launcher" "$@" --sweep.launcher="./launcher -x" &&
	set -- "$@" --sweep.launcher="./launcher -fhosts" && reruns "the launcher" "$@" &&
	echo >>launcher && reruns "the launcher" "$@" && echo 2 >hosts && reruns "the file hosts" "$@" && reuses "$@"
'

test_expect_success "a file counts wherever a program's arguments name it, even with its size and time unchanged" '
	for file in "plain one" value first second mesh-8; do echo 1 >"$file" && touch -d 2020-01-01 "$file" || return 1; done &&
	set -- alone sweep --sweep.size=8 --sweep.directory=own -- "$BEHAVIOURS" exit 0 "plain one" --in=value first,second:/data "mesh-{size}" later &&
	"$@" && reuses "$@" &&
	for file in "plain one" value second mesh-8 later; do
		echo 2 >"$file" && touch -d 2020-01-01 "$file" && reruns "the file $file" "$@" || return 1
	done &&
	rm first && reruns "the file first" "$@" && echo >>bin/libgridmul-profile.so && reruns gridmul "$@"
'

test_expect_success "files that the program writes change nothing" '
	echo 1 >input &&
	set -- alone sweep --sweep.size=1,2 --sweep.directory=writes -- sh -c "cat input >>all; echo >out-{size}; exec \"\$0\" exit 0" "$BEHAVIOURS" &&
	"$@" && test "$(wc -l <all)" = 2 && rm out-1 && "$@" && grep "2 of 2 points are already finished" err &&
	echo 2 >input && "$@" && grep "the file input has changed, so 2 earlier points" err && test "$(wc -l <all)" = 4
'

test_done
