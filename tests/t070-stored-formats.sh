#!/bin/sh
test_description="What earlier releases stored, and what the fuzzers found"
. "$(dirname "$0")/lib/harness.sh"

STORED=$ROOT/tests/fixtures/format-1

for kind in run profile bench plan doctor; do
	test_expect_success "a $kind record of format 1 opens whole" '
		alone report "$STORED/$kind.json" --output.html=page.html && grep "</html>" page.html &&
		! grep -vxF -f out "$STORED/$kind.txt"
	'
done

# Usage: superseded_whole STUDY. It has been swept again as ./study, by this other gridmul.
superseded_whole() {
	diff -r "$1/points" study/superseded && test_cmp "$1/study.json" study/earlier-study.json &&
		alone report study/earlier-study.json && ! grep -vxF -f out "$1.txt"
}

test_expect_success "a study of format 1 is reported and compared, and kept whole when swept again" '
	cp -r "$STORED/study" "$STORED/study.ini" . && chmod -R u+w study &&
	alone report study && ! grep -vxF -f out "$STORED/study.txt" &&
	alone compare "$STORED/study" study &&
	alone sweep study.ini && grep "gridmul has changed, so 2 earlier points" err && superseded_whole "$STORED/study"
'

for commit in a93f384 37d0591; do
	OLD=$ROOT/tests/fixtures/$commit

	test_expect_success "a run of $commit opens with all but its retired fields" '
		alone report "$OLD/run.json" --output.json=now.json --output.html=page.html && grep "</html>" page.html &&
		sed -E "/^Assisted: /d; s/, assist on//; s/, [0-9.]+% of it by other ranks//" "$OLD/run.txt" | sed "/^Verified/q" >expected &&
		grep "^Distributed Gemm" expected && ! grep -vxF -f out expected &&
		jq -S "del(.. | objects | (.assist, .assisted, .assist_obstacle))" "$OLD/run.json" >expected && jq -S . now.json >actual &&
		grep -q \"assisted\" "$OLD/run.json" && test_cmp expected actual && alone compare "$OLD/run.json" now.json && ! grep assist out
	'

	test_expect_success "a study of $commit is reported and compared, and its best.ini runs" '
		alone report "$OLD/study" --output.html=page.html && ! grep -vxF -f out "$OLD/study.txt" &&
		grep "</html>" page.html && ! grep assist page.html &&
		alone compare "$STORED/study" "$OLD/study" --threshold=1e9 && grep ^r1 out && ! grep assist out &&
		grep "^assist = " "$OLD/study/best.ini" && on 1 "$OLD/study/best.ini" --output.json=r.json &&
		holds ".verify.status == \"passed\" and .config.matrix.m == 40" && ! grep assist r.json
	'

	test_expect_success "the sweep of $commit runs again in its directory" '
		rm -rf study && cp -r "$OLD/study" . && chmod -R u+w study && alone sweep "$OLD/study.ini" &&
		holds ".points | map(.status) == [\"passed\"]" study/study.json && ! grep assist study/study.json study/best.ini &&
		superseded_whole "$OLD/study"
	'
done

test_expect_success "a retired key is no option" '
	refused 2 "unknown key summa.assist" alone plan --summa.assist=on && alone run --help && grep summa.panel out && ! grep assist out
'

test_expect_success "stored matrices are read, and a seed still gives them" '
	oracle products files "$STORED/c.npy" "$STORED/c.mtx" &&
	sized 1 3 2 1 --output.c=c.npy && cmp "$STORED/c.npy" c.npy
'

test_done
