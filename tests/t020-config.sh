#!/bin/sh
test_description="Config files and the command line"
. "$(dirname "$0")/lib/harness.sh"

printf '[matrix]\nm = 10\nn = 20\nk = 1000\nalpha = 2-4i\n[summa]\noverlap = off\n' >clean.ini

settings() {
	alone plan "$@" --output.json=r.json --run.memory=1GiB && jq -S .config r.json
}

test_expect_success "a clean file" '
	settings clean.ini >/dev/null && jq -S .config r.json >expected &&
	holds ".config | .matrix.m == 10 and .matrix.alpha == \"2-4i\" and .matrix.type == \"complex128\" and .summa.overlap == \"off\""
'

while IFS='|' read -r what command; do
	test_expect_success "$what reads like the clean file" '
		eval "$command" <clean.ini >variant.ini && ! cmp -s clean.ini variant.ini &&
		settings variant.ini >/dev/null && jq -S .config r.json >actual && test_cmp expected actual
	'
done <<'END'
a byte order mark|printf '\357\273\277' | cat - clean.ini
CRLF|sed 's/$/\r/'
CR|tr '\n' '\r'
upper case|tr a-z A-Z
key: value|sed 's/ =/:/'
trailing comments|sed 's/$/ ; x = 1 \\/; s/k = 1000/&# thousand/'
quotes and indentation|sed 's/= \(.*\)/= "\1"/; s/^/\t/'
no-break spaces|sed 's/ /\xc2\xa0/g'
010 and 1e3|sed 's/= 10$/= 010/; s/1000/1e3/'
other spellings|sed 's/off/no/; s/2-4i/(2 - 4j)/'
a long comment in Latin-1, and no last newline|{ printf '#\351%03000d\n' 0; head -c -1; }
END

while IFS='|' read -r text pattern; do
	test_expect_success "$text is refused" '
		printf "$text\n" >bad.ini && refused 2 "$pattern" alone plan bad.ini
	'
done <<'END'
[grid]\nblok = 4|bad.ini:2: unknown key grid.blok; did you mean grid.block
[grid]\npanel = 4|did you mean summa.panel
[matrx]|bad.ini:1: unknown section .matrx.; did you mean matrix
[matrix:]\nm = 4|bad.ini:1: unknown section .matrix:.; did you mean matrix
[run]\nrepeat = 2\n[matrix:m]\nn = 4|bad.ini:3: unknown section
[]\nm = 4|bad.ini:1: unknown section
[output]\njson = caf\351.json|bad.ini:2: the byte 0xe9 is not UTF-8.*save it as UTF-8
[matrix]\nm\240= 4|bad.ini:2: the byte 0xa0 is not UTF-8
[matrix]\nm = 1\nM = 2|bad.ini:3: matrix.m is repeated.*line 2
[matrix]\nm = 3,000|bad.ini:2: matrix.m = '3,000'
[matrix]\nm = 3.000|matrix.m = '3.000'
[matrix]\nm = -1|matrix.m = '-1'
[matrix]\nm = 0x10|matrix.m = '0x10'
[matrix]\nm = 99999999999999999999|matrix.m
[matrix]\nm =|matrix.m = ''
[matrix]\nalpha = 1,5|matrix.alpha
[matrix]\nalpha = nan|matrix.alpha
[matrix]\nalpha = 1i\ntype = float32|bad.ini:2: matrix.alpha is complex
[matrix] m = 3|bad.ini:1: a section heading stands alone
[matrix]\njust words|bad.ini:2: expected key = value
[run]\nverify = maybe|run.verify.*off.on
[run]\nmemory = 8 apples|run.memory
[sweep]\nsize = 3,000|sweep.size
END

test_expect_success "UTF-16 and UTF-32 are refused, with the remedy" '
	for encoding in UTF-16 UTF-16LE UTF-16BE UTF-32; do
		iconv -t $encoding clean.ini >wide.ini && refused 2 "wide.ini:1: .*UTF-16.*save it as UTF-8" alone plan wide.ini || return 1
	done
'

test_expect_success "the command line beats the file" '
	settings --matrix.m=7 clean.ini && holds ".config.matrix.m == 7"
'

test_expect_success "a long path with #, ; and spaces stays whole" '
	folder=$(printf "%0200d/%0200d/%0200d/%0200d/%0200d/%0200d" 1 2 3 4 5 6) && mkdir -p "$folder" &&
	printf "[matrix]\nm=2\nn=2\nk=2\n[output]\njson = %s/a#1;b c.json ; comment\nc = \"it'"'"'s #2.npy\"\n" "$folder" >paths.ini &&
	alone paths.ini && test -f "$folder/a#1;b c.json" && test -f "it'"'"'s #2.npy"
'

test_expect_success "slips on the command line are named once" '
	refused 2 "did you mean matrix.seed" on 3 --matrix.esed=1 &&
	refused 2 "write --grid.rows=VALUE" on 2 --grid.rows 2 &&
	refused 2 "did you mean plan" on 2 plna &&
	refused 2 "cannot open absent.ini" on 2 absent.ini &&
	refused 2 "Is a directory" on 2 ./ &&
	refused 2 "unexpected argument" on 2 clean.ini clean.ini &&
	refused 2 "does not apply" on 2 --ranks=2
'

test_expect_success "a grid that does not match lists those that do" '
	printf "[grid]\nrows = 2\ncols = 2\n" >grid.ini &&
	refused 2 "grid.ini:2: grid.rows.*1 x 6, 2 x 3, 3 x 2, 6 x 1" on 6 grid.ini
'

test_expect_success "endless input is refused at its limit" '
	refused 2 "not a text file" alone plan /dev/zero &&
	yes "; comment" | head -c 5000000 >long.ini && refused 2 "at most 4 MiB" alone plan long.ini &&
	head -c 2000000 /dev/zero | tr "\0" x >wide.ini && refused 2 "at most 1 MiB" alone plan wide.ini
'

test_done
