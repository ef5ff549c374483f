#!/bin/sh
test_description="Pages, in headless Chromium"
. "$(dirname "$0")/lib/harness.sh"
. "$ROOT/tests/lib/profiled.sh"

if ! command -v "${CHROMIUM:-chromium}" >/dev/null; then
	skip_all="these need chromium"
	test_done
fi

STORED=$ROOT/tests/fixtures/format-1

# Usage: edited RECORD FILTER. Checks the page of the record as jq changes it.
edited() {
	jq "$2" "$1" >edited.json && alone report edited.json --output.html=page.html && oracle pages check page.html edited.json
}

for ranks in 1 4; do
	test_expect_success "a run on $ranks" '
		sized $ranks 400 400 400 --summa.panel=100 --output.html=page.html && oracle pages check page.html r.json &&
		for title in Phases "Split of time" "Local gemm rate" "AllGather bandwidth" Timeline Counters "Communication events" \
			"Load balance" "Communication balance" "size distributions" topology "Config and machine"; do
			grep -q "$title" page.html || return 1
		done &&
		alone report r.json --output.html=again.html && cmp page.html again.html
	'
done

test_expect_success "4096 ranks are binned into a small page" '
	oracle pages enlarge r.json 4096 large.json && alone report large.json --output.html=page.html &&
	test "$(wc -c <page.html)" -lt 5000000 && grep -q "mean of 64 ranks" page.html && oracle pages check page.html large.json
'

test_expect_success "of 130 ranks the slowest is named, system time is CPU time, and 12 MB and 39 MB differ beside 8 B" '
	oracle pages enlarge "$STORED/profile.json" 130 large.json &&
	edited large.json ".profile.ranks[77] |= (.computation_seconds *= 3 | .counters += {system_cpu_seconds: 0.01, major_faults: 500}) |
		.profile.traffic = ([[0, 8], [3, 12e6], [6, 39e6], [9, 9e9]] | map({from: .[0], to: 129, bytes: .[1]}))" &&
	grep -q "slowest is rank 77 on node7" page.html && sed "s/<[^>]*>/ /g" page.html | grep -E " 9 +129 +9(.00)? GB" >/dev/null && grep -q "mean of 3 ranks" page.html
'

test_expect_success "a long table keeps its place when the window changes" '
	oracle pages place page.html
'

test_expect_success "names from users stay text" '
	evil="</title></script><img src=x onerror=alert(1)><b>" &&
	jq --arg evil "$evil" "(.machine.host, .machine.binding[].host, .config.matrix.a, .warnings[0], .profile.events[0].call) = \$evil" r.json >evil.json &&
	alone report evil.json --output.html=page.html && oracle pages check page.html evil.json
'

test_expect_success "a section with no data says why" '
	sized 1 9 9 0 --output.profile=off --output.html=page.html && oracle pages check page.html r.json &&
	grep -q "No data: output.profile was off" page.html && grep -q "No data: no step was multiplied" page.html
'

test_expect_success "a profiled program" '
	on 2 profile --output.json=r.json --output.html=page.html -- "$BUILD/tests/programs/behaviours" regions &&
	oracle pages check page.html r.json
'

test_expect_success "sizes are ranges, and sites and functions are shown" '
	on 2 profile --output.json=r.json --output.html=page.html -- "$BUILD/tests/programs/behaviours" messages &&
	oracle pages check page.html r.json && grep -q "896 to 1023" page.html &&
	on 2 profile --output.json=r.json --output.html=page.html -- "$TROUBLES" late 0 && oracle pages check page.html r.json &&
	grep -q "synchronise (troubles.c:$(line wrapper)) &lt; late" page.html && grep -q ">common_work (troubles.c" page.html
'

test_expect_success "an unfinished profile has its last calls, and all of its MPI time" '
	rm r.json page.html && ! on 2 profile --output.json=r.json --output.html=page.html -- "$TROUBLES" ending 1 && oracle pages check page.html r.json &&
	holds ".unfinished and .summary.mpi_imbalance_seconds == null" && grep -q "waits for rank 1" page.html
'

test_expect_success "in dark mode the heaviest cell of a matrix is the lightest, and a call has one colour" '
	on 2 profile --output.json=r.json --output.html=page.html -- "$BUILD/tests/programs/behaviours" messages && oracle pages colours page.html
'

test_expect_success "the page of lu names it, and says which time is a sum" '
	on 2 --matrix.operation=lu --matrix.size=300 --run.repeat=3 --output.json=r.json --output.html=page.html && oracle pages check page.html r.json &&
	sed "s/<[^>]*>/ /g" page.html >words && ! grep -i "the multiply" words && grep -q "summed over the 3 repetitions" words && grep -q "One lu, median" words
'

test_expect_success "the drop-in's report has a page, and two of them give its gains" '
	jq -n "{format: \"gridmul-pgemm\", version: 1, warnings: [], forwarded: 4, forwarded_seconds: 4, shapes: []}" >plain.json &&
	jq ".wall_seconds = 10 | .handled = 0 | .command = [\"<b>app\"] | .called_by_program = [{routine: \"pdsyevd\", calls: 2, handled: 0, seconds: 6, gridmul_seconds: 0},
		{routine: \"pzgetri\", calls: 1, handled: 0, seconds: 2, gridmul_seconds: 0, beneath: [{routine: \"pztrtri\", calls: 1, handled: 0, seconds: 1}]}]" plain.json >off.json &&
	jq ".wall_seconds = 8 | .handled = 3 | .handled_seconds = 4 | .called_by_program[0] += {handled: 2, seconds: 2, gridmul_seconds: 2} |
		.called_by_program[1] |= (. + {seconds: 3, gridmul_seconds: 2} | .beneath[0] += {handled: 1, seconds: 2, gridmul_seconds: 2})" off.json >on.json &&
	alone report on.json --output.html=page.html && oracle pages check page.html on.json && grep -q "under &lt;b&gt;app" page.html &&
	grep -q "gridmul ran for 50.0% of the wall time" page.html && ! grep -q "<pre" page.html &&
	alone compare on.json off.json --output.html=page.html && grep "^pdsyevd .* 3.00$" out && grep "^  pztrtri .* 0.50$" out &&
	grep "a gain of 1.25" out && grep "GRIDMUL_PGEMM_SKIP=trtri$" out && grep -q "GRIDMUL_PGEMM_SKIP=trtri" page.html &&
	jq ".wall_seconds = 12" on.json >slower.json && refused 1 "whole run is slower" alone compare off.json slower.json &&
	refused 2 "two of a kind" alone compare off.json "$STORED/profile.json" && refused 2 "off.json" alone compare off.json on.json --output.html=off.json
'

test_expect_success "of two studies, the faster is named for each size" '
	jq ".points[].seconds *= 2" "$STORED/study/study.json" >slow.json && alone report slow.json "$STORED/study" --output.html=page.html &&
	grep "^At .*, study 2 .* is faster, by a ratio of 2.00" out && grep -q "study 2 .* is faster" page.html
'

test_expect_success "a skipped verification has its reason" '
	numpy "np.save(\"a.npy\", np.full((4, 4), np.inf))" && on 1 --matrix.a=a.npy --matrix.n=4 --output.json=r.json --output.html=page.html &&
	grep -qF "Verification was skipped: $(jq -r .verify.reason r.json)" page.html
'

test_expect_success CLUSTER "a run on several nodes" '
	capture "$ROOT/tests/lib/cluster" 3 2 200 "$GRIDMUL" --matrix.size=300 --output.json=r.json --output.html=page.html &&
	holds ".machine.nodes == 3" && oracle pages check page.html r.json
'

# One port is slow on purpose, so that the exit code does not depend on how busy this machine is.
test_expect_success CLUSTER "the links of four nodes, of which one is slow" '
	refused 1 "links are slow" capture env SLOW_PORT="1 20" "$ROOT/tests/lib/cluster" 4 1 200 "$GRIDMUL" bench Links --bench.seconds=0.02 \
		--output.json=links.json --output.html=links.html &&
	holds "(.links | length) == 12 and any(.slow_nodes[]; .rank == 1)" links.json && oracle pages check links.html links.json &&
	grep -q "verdict bad.>Links: .*rank 1" links.html
'

test_expect_success "Links are drawn from a record, where no nodes can be emulated" '
	edited "$STORED/bench.json" ".machine.nodes = 3 | .benchmarks = [] | del(.fit, .overlap) |
		.link_test = {nodes: 3, usual_bytes_per_second: 1e10, usual_latency_seconds: 2e-6} |
		.links = [range(3) as \$from | range(3) | select(. != \$from) | (\$from == 2 and . == 0) as \$slow |
			{from: \$from, to: ., from_rank: \$from, to_rank: ., from_host: \"n\(\$from)\", to_host: \"n\(.)\",
			latency_seconds: 2e-6, slow: \$slow, bytes_per_second: (if \$slow then 9e8 else 1e10 end)}] |
		.slow_links = (.links | map(select(.slow)))" &&
	grep -q "verdict bad.>Links: slow link: from n2 .* to n0 .* 900 MB/s" page.html && cp edited.json links.json &&
	edited links.json ".slow_links += [.slow_links[0] | .bytes_per_second = 1e8]" && grep -o "slow link: [^<]*" page.html | head -n 1 | grep "100 MB/s"
'

test_expect_success "a benchmark, whose headline is in its printed report too" '
	on 3 bench bcast barrier --bench.iterations=2 --bench.seconds=0.02 --output.json=r.json --output.html=page.html &&
	oracle pages check page.html r.json &&
	peak=$(sed -n "s/^# Bcast: .* a peak of \(.*\) at .*/\1/p" out) && grep -qF "<dd>$peak</dd>" page.html
'

test_expect_success "a benchmark that ended early says so, and has a line for each of ten rank counts" '
	edited "$STORED/bench.json" ".complete = false | del(.fit, .overlap) | .benchmarks |= [.[0], (range(2; 12) as \$ranks | .[1] | .ranks = \$ranks)]"
'

test_expect_success "a study with failed points" '
	test_expect_code 1 alone sweep --sweep.size=60,100,1000000 --sweep.ranks=1,2 --sweep.threads=1 --sweep.block=8,16 &&
	oracle pages check study/report.html study/study.json && grep -q "Fastest: .* on a [12]x[12].* grid" study/report.html
'

test_expect_success "a program's study with an oversubscribed point" '
	set -- sweep --sweep.threads=1 -- "$TROUBLES" busy "{threads}" && crowd=$(($(nproc) + 1)) &&
	{ [ $crowd -le 16 ] || crowd=2; } && shift &&
	alone sweep --sweep.directory=one --sweep.ranks=1,$crowd "$@" && oracle pages check one/report.html one/study.json &&
	grep -q "Which call grows" one/report.html && ! grep -q "best.ini\|GFlop/s" one/report.html
'

test_expect_success "two studies together, and their charts as files" '
	alone sweep --sweep.directory=two --sweep.ranks=1,2 -- "$TROUBLES" busy "{threads}" &&
	alone report one two --output.html=page.html --output.json=both.json --svg=charts && oracle pages check page.html both.json &&
	grep -q "Fastest: 1: " page.html && grep -q "Fastest: 2: " page.html && ! grep -q "baseline r" page.html &&
	test "$(ls charts | wc -l)" = "$(grep -o "<svg " page.html | wc -l)" && grep -q ">1: one<.*>2: two<" charts/speedup.svg &&
	"$PYTHON" -c "import sys, xml.dom.minidom as xml; [xml.parse(path) for path in sys.argv[1:]]" charts/*.svg &&
	refused 2 "no study" alone report one r.json
'

test_done
