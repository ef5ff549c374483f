#!/bin/sh
test_description="A failure at each allocation and write, and a kill in each phase"
. "$(dirname "$0")/lib/harness.sh"

OUTPUTS="c.npy r.json page.html trace.json"
RUN="--matrix.a=a.npy --matrix.b=b.mtx --matrix.beta=1 --grid.rows=2 --grid.threads=1 --grid.block=2 --run.sequential=on
	--output.c=work/c.npy --output.json=work/r.json --output.html=work/page.html --output.trace=work/trace.json"

lay_earlier_outputs() {
	rm -rf work && mkdir work && for name in $OUTPUTS; do echo earlier >"work/$name"; done
}

# Each output is the earlier one or a whole new one.
outputs_are_whole() {
	for name in $OUTPUTS; do
		grep -qx earlier "work/$name" || case $name in
		*.npy) cmp "work/$name" whole.npy ;;
		*.json) jq empty "work/$name" ;;
		*) tail -n 1 "work/$name" | grep -q "</html>" ;;
		esac || return 1
	done
}

# Usage: each_fault RUNNER KIND RANK OPTION...; tries the 1st, 2nd, ... place until there are no more.
# A run may do without memory that it only wanted in reserve.
each_fault() {
	runner=$1 kind=$2 rank=$3 place=1
	shift 3
	# shellcheck disable=SC2086 # a list of options
	while lay_earlier_outputs && { ! $runner "$kind $rank $place" 2 $RUN "$@" >log || grep -q "fault injected" err; }; do
		echo "place $place" && cat err
		case $capture_code in
		0) cmp work/c.npy whole.npy ;;
		*) test "$capture_code" != 124 && grep -q "fault injected" err && grep -q "^gridmul: error" err ;;
		esac && outputs_are_whole && test "$(find work -type f | wc -l)" = 4 || return 1
		place=$((place + 1))
	done
	test $place -gt 1
}

test_expect_success "without a fault" '
	numpy "np.save(\"a.npy\", np.eye(9)); scipy.io.mmwrite(\"b.mtx\", np.ones((9, 8)))" &&
	lay_earlier_outputs && on 2 $RUN && cp work/c.npy whole.npy && ! grep -r earlier work/c.npy work/r.json
'

test_expect_success "allocations on the root" 'each_fault faulty allocation 0'
test_expect_success "allocations on another rank" 'each_fault faulty allocation 1 --matrix.populate=local --grid.rows=1 --grid.layers=2'

for call in fsync rename linkat; do
	test_expect_success "$call on the root" 'each_fault sabotaged $call 0'
done

for fault in "pwrite 0" "pwrite 1" "fsync 1"; do
	test_expect_success "$fault in a parallel write" 'each_fault sabotaged $fault --matrix.populate=local --grid.rows=1'
done

for name in c:npy json:json html:html trace:json; do
	test_expect_success "a write to output.${name%:*} that fails part of the way" '
		ln -sf /dev/full full.${name#*:} && refused 1 "cannot write full.*No space" on 2 --matrix.k=9 --output.${name%:*}=full.${name#*:}
	'
done

test_expect_success "standard output that cannot be written" '
	refused 1 "standard output" capture sh -c "exec \"\$0\" --matrix.k=9 >/dev/full" "$GRIDMUL"
'

for phase in populate sequential spread setup multiply gather verify write; do
	test_expect_success "a rank killed in $phase ends the job" '
		for rank in 0 1; do
			lay_earlier_outputs && ! faulty "9 $rank $phase" 2 $RUN && test $capture_code != 124 &&
			grep -iE "signal:? 9|killed" out err && outputs_are_whole || return 1
		done
	'
done

test_done
