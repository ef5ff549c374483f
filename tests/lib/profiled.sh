# shellcheck shell=sh
# For tests that profile the programs in tests/programs.
MPICC=${MPICC:-mpicc.mpich}
MPIFC=$(echo "$MPICC" | sed s/mpicc/mpifort/)
TROUBLES=$BUILD/tests/programs/troubles
export TROUBLES
"$MPIFC" --version >/dev/null 2>&1 && test_set_prereq FORTRAN
"$MPICC" --version | grep -q "Free Software" && test_set_prereq LIBGOMP

# Usage: profiled RANKS PROGRAM ARGS. The record is r.json.
profiled() {
	profiled_ranks=$1
	shift
	on "$profiled_ranks" profile --output.json=r.json -- "$@"
}

# Usage: event CALL BUCKET CALLS TOTAL_BYTES
event() {
	holds "[.profile.events[] | select(.call == \"MPI_$1\" and .bytes == $2) | [.calls, .total_bytes]] == [[$3, $4]]"
}

# Usage: traffic '[[FROM, TO, BYTES], ...]'
traffic() {
	holds "[.profile.traffic[] | [.from, .to, .bytes]] == $1"
}

# Usage: line MARK [FILE]; the number of the line that ends with that comment.
line() {
	grep -n "[/!] $1\$" "$ROOT/tests/programs/${2:-troubles.c}" | cut -d: -f1
}
