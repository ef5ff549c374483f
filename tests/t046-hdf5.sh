#!/bin/sh
test_description="HDF5 as other programs write it, and jobs that share a file"
. "$(dirname "$0")/lib/harness.sh"

if ! test_have_prereq HDF5; then
	skip_all="these need HDF5 and h5py"
	test_done
fi

printf '%s\n' "%%MatrixMarket matrix array real general" "3 3" 1 0 0 0 1 0 0 0 1 >eye.mtx

# Usage: means_a PLACE [COMMAND...]; the place holds [[1, 2, 3], [4, 5, 6]].
means_a() {
	means_place=$1
	shift
	[ $# -gt 0 ] || set -- alone
	rm -f c.mtx && "$@" --matrix.a="$means_place" --matrix.b=eye.mtx --output.c=c.mtx --grid.threads=1 &&
		test "$(awk 'NR == 2 { printf "%s", $0 } NR > 2 { printf " %.9g%s", $1, $2 + 0 ? "+i" : "" }' c.mtx)" = "2 3 1 4 2 5 3 6"
}

test_expect_success "set-up" '
	mkdir plugins && cc_with_hdf5 -shared -fPIC -o plugins/libinvert.so "$ROOT/tests/lib/hdf5_filter.c" &&
	"$MPICC" -shared -fPIC -Wl,--as-needed -o without_locks.so "$ROOT/tests/lib/without_locks.c" &&
	HDF5_PLUGIN_PATH=$PWD/plugins "$PYTHON" "$ROOT/tests/oracle/hdf5_samples.py"
'

while IFS="|" read -r what places; do
	test_expect_success "$what" 'for place in $places; do means_a "$place" || return 1; done'
done <<'END'
Octave's matrices, by any name|octave-one.h5 octave.h5:a octave.h5:/a/value octave.h5:alias octave.h5:s/value/field
Julia's matrices, also from another file|a.jld2 a.jld:a links.h5:julia/a
a field of a MATLAB struct|many.mat:s/field
netCDF's packed values|one.nc many.nc:unsigned many.nc:signed many.nc:floats many.nc:limits many.nc:records
virtual datasets|far/virtual.h5:a far/virtual.h5:nested far/virtual.h5:numbered
external storage and fill values|storage.h5:whole storage.h5:filled storage.h5:no-fill
user blocks and links|block.h5 links.h5:soft/a links.h5:loop/loop//group/./a links.h5:#a only-link.h5
the names of a complex number's parts|links.h5:re,im links.h5:im,re links.h5:Real,Imag links.h5:re_,im_
a filter that no chunk needs|filters.h5:skipped
END

while IFS="|" read -r place pattern; do
	test_expect_success "$place is refused" 'refused 2 "$pattern" alone --matrix.a="$place" --matrix.n=1'
done <<'END'
octave.h5|of: a, alias, cell, empty, s, s/value/field, sparse, text$
octave.h5:text|is an Octave string
octave.h5:empty|is empty
octave.h5:sparse/value/data|is a sparse matrix
octave.h5:cell/value/dims|is an Octave cell
many.mat:table|MATLAB object of class table
many.mat:string|MATLAB object of class string
many.mat:datetime|MATLAB object of class datetime
many.mat:text|class char
many.mat:cell|class cell
many.mat:s|class struct
many.mat:empty|is empty
many.mat:sparse|is a sparse matrix
many.mat:sparse/data|is a sparse matrix
many.nc:fill|row 1, column 0.*: _FillValue marks it as missing
many.nc:missing|row 1, column 2.*: missing_value
many.nc:low|row 0, column 0.*: valid_min
many.nc:high|row 1, column 2.*: valid_range
many.nc:unwritten|row 1, column 0.*default _FillValue
many.nc:behind|ends at 1 along an unlimited dimension that records takes to 2
many.nc:words|attribute scale_factor
many.nc:several|attribute add_offset
many.nc:complex|attribute add_offset
many.nc:eos|attribute ScaleFactor
far/virtual.h5:no-file|source absent.h5:a is in a file that is missing
far/virtual.h5:no-dataset|source source.h5:absent is missing
far/virtual.h5:deep|source absent.h5:a
far/virtual.h5:short|source.h5:short is smaller
far/virtual.h5:packed|one.nc:a has an attribute scale_factor
far/virtual.h5:unmapped|entries that no source supplies
far/virtual.h5:circle|in a circle
far/virtual.h5:uneven|source absent0.h5:row
storage.h5:short|short.raw, which is cut short
storage.h5:absent|absent.raw, which is missing
storage.h5:never|never written
storage.h5:holes|chunks that were never written
links.h5:broken/a|the link broken is broken
links.h5:x,y|text or records
links.h5:group|no array called group.*group/a
END

test_expect_success "ranks that read their own parts agree on the values, and on a missing one" '
	set -- --matrix.populate=local --grid.rows=2 &&
	means_a one.nc on 4 "$@" --grid.block=1 && means_a a.jld2 on 2 "$@" --grid.block=1 &&
	refused 2 "row 33, column 47" on 4 "$@" --grid.block=3 --matrix.a=many.nc:wide --matrix.n=9
'

test_expect_success "the library's search paths are used" '
	refused 2 "filter .300, invert.*HDF5_PLUGIN_PATH" alone --matrix.a=filters.h5:inverted &&
	means_a filters.h5:inverted capture env HDF5_PLUGIN_PATH="$PWD/plugins" "$GRIDMUL" &&
	refused 2 "HDF5_VDS_PREFIX" alone --matrix.a=elsewhere.h5 &&
	means_a elsewhere.h5 capture env HDF5_VDS_PREFIX=absent:far "$GRIDMUL" &&
	means_a elsewhere.h5 capture env HDF5_VDS_PREFIX="\${ORIGIN}/far" "$GRIDMUL" &&
	mv whole.raw far && means_a storage.h5:whole capture env HDF5_EXTFILE_PREFIX="\${ORIGIN}/far" "$GRIDMUL"
'

test_expect_success "a result is not put where it would be misread, or would change another file" '
	cp a.jld2 julia.h5 && refused 2 "among the data of Julia" alone --output.c=julia.h5 &&
	refused 2 "among the data of Octave" alone --output.c=octave.h5:a/value &&
	refused 2 "into another file" alone --output.c=links.h5:other/c &&
	refused 2 "inside a dataset" alone --output.c=links.h5:group/a/c &&
	means_a block.h5 && alone --matrix.a=block.h5 --matrix.b=eye.mtx --output.c=links.h5:soft/c && means_a links.h5:group/c
'

# Usage: add PLACE FACTOR [PREFIX...]; the result is that multiple of the identity.
add() {
	add_place=$1 add_factor=$2
	shift 2
	timeout -k 5 "$LIMIT" "$@" "$GRIDMUL" --matrix.a=eye.mtx --matrix.b=eye.mtx --grid.threads=1 \
		--matrix.alpha="$add_factor" --output.c="$add_place" >/dev/null
}

# Usage: has_results FILE FACTOR...
has_results() {
	"$PYTHON" -c 'import sys, h5py, numpy
file = h5py.File(sys.argv[1])
assert all((file["c" + factor][:] == int(factor) * numpy.eye(3)).all() for factor in sys.argv[2:]), list(file)' "$@" &&
		test -z "$(find . -name ".gridmul-*")"
}

test_expect_success "jobs at once all add their results, to a new file or a large one, under any of its names" '
	ln -s shared.h5 link.h5 &&
	for factors in "1 2 3 4" "5 6 7 8"; do
		pids= &&
		for factor in $factors; do
			name=$([ $((factor % 2)) = 0 ] && echo shared.h5 || echo link.h5)
			add $name:c$factor $factor &
			pids="$pids $!"
		done &&
		for pid in $pids; do wait $pid || return 1; done &&
		numpy "import h5py; h5py.File(\"shared.h5\", \"a\").require_dataset(\"large\", 4000000, float)[:] = 1" || return 1
	done &&
	has_results shared.h5 1 2 3 4 5 6 7 8 && test -L link.h5
'

test_expect_success "a job opens the file again when another has just replaced it" '
	"$MPICC" -D_GNU_SOURCE -shared -fPIC -Wl,--as-needed -o replaced.so "$ROOT/tests/lib/replaced_on_opening.c" -ldl &&
	cp shared.h5 newer.h5 && add newer.h5:c9 9 &&
	add link.h5:c10 10 env REPLACEMENT=newer.h5 LD_PRELOAD=./replaced.so && has_results shared.h5 1 9 10
'

test_expect_success "without locks, a job starts again from what another has added" '
	add other.h5:c2 2 &&
	add lockless.h5:c1 1 env MEANWHILE="mv other.h5 lockless.h5" LD_PRELOAD=./without_locks.so && has_results lockless.h5 1 2
'

test_expect_success "without locks, a job does not replace the file while another is about to" '
	add other.h5:c2 2 &&
	add claimed.h5:c1 1 env LD_PRELOAD=./without_locks.so \
		MEANWHILE="touch .gridmul-claimed.h5.claim; (sleep 0.5; mv other.h5 claimed.h5; rm .gridmul-claimed.h5.claim) &" &&
	eventually test ! -e other.h5 && has_results claimed.h5 1 2
'

test_expect_success "a job waits for its turn, and then for a program that has the file open to write" '
	cat >writer.py <<-\END &&
	import fcntl, subprocess, sys, time, h5py, numpy
	def job_has_open(name):
	    return subprocess.run(["find", f"/proc/{job.pid}/fd", "-lname", "*/" + name], capture_output=True).stdout
	turn = open(".gridmul-lockless.h5.lock", "w")
	fcntl.flock(turn, fcntl.LOCK_EX)
	job = subprocess.Popen(sys.argv[1:])
	while not job_has_open(turn.name):
	    assert job.poll() is None
	with h5py.File("lockless.h5", "a") as file:
	    turn.close()
	    while not job_has_open("lockless.h5"):
	        assert job.poll() is None
	    time.sleep(0.3)
	    file["c4"] = 4 * numpy.eye(3)
	sys.exit(job.wait())
	END
	add lockless.h5:c3 3 "$PYTHON" writer.py && has_results lockless.h5 1 2 3 4
'

for number in 37 95 524; do
	test_expect_success "where flock fails with $number, files are read, made and added to" '
		set -- env FLOCK_ERRNO=$number LD_PRELOAD=./without_locks.so && means_a octave.h5:a capture "$@" "$GRIDMUL" &&
		add $number.h5:c1 1 "$@" && add $number.h5:c2 2 "$@" && has_results $number.h5 1 2
	'
done

test_expect_success "a program that has the file open to write without a lock loses nothing" '
	cat >writer.py <<-\END &&
	import subprocess, sys, h5py, numpy
	with h5py.File("unlocked.h5", "a", locking=False) as file:
	    file["c1"] = numpy.eye(3)
	    file.flush()
	    code = subprocess.call(sys.argv[1:])
	    file["c2"] = 2 * numpy.eye(3)
	sys.exit(code)
	END
	test_expect_code 2 add unlocked.h5:c3 3 "$PYTHON" writer.py 2>err && grep "another program has it open to write" err && has_results unlocked.h5 1 2
'

test_done
