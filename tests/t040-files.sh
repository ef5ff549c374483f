#!/bin/sh
test_description="Matrix files"
. "$(dirname "$0")/lib/harness.sh"

test_expect_success "every NumPy type, order, byte order and header version" '
	numpy "
x = np.arange(-6, 9).reshape(3, 5)
for i, dtype in enumerate(\"? i1 >i2 i4 i8 u1 u2 >u4 u8 f2 >f2 >f4 >f8 >c8 >c16\".split()):
    values = abs(x) if \"u\" in dtype else x / 4 + 1j if \"c\" in dtype else x / 4 if \"f\" in dtype else x
    with open(f\"type{i}.npy\", \"wb\") as file:
        np.lib.format.write_array(file, np.array(values, dtype, order=\"CF\"[i % 2]), version=(1 + i % 3, 0))
header = b\"{\\\"shape\\\": (3L, 5L), \\\"fortran_order\\\": False, \\\"descr\\\": \\\"<f8\\\"}\".ljust(9000) + b\"\\n\"
open(\"type-old.npy\", \"wb\").write(b\"\\x93NUMPY\\1\\0\" + len(header).to_bytes(2, \"little\") + header + (x / 1).tobytes())" &&
	oracle products files type*.npy
'

test_expect_success "every Matrix Market layout, field and symmetry" '
	numpy "
import scipy.sparse
x = np.arange(16).reshape(4, 4) ** 2 % 7
z = x + 1j * x[::-1]
cases = [(x[:3], \"general\"), (x + x.T, \"symmetric\"), ((x - x.T) / 3, \"skew-symmetric\"), (z + z.conj().T, \"hermitian\"), (z + z.T, \"symmetric\")]
for i, (matrix, symmetry) in enumerate(cases):
    scipy.io.mmwrite(f\"kind{i}-array\", matrix, symmetry=symmetry)
    scipy.io.mmwrite(f\"kind{i}-sparse\", scipy.sparse.coo_matrix(matrix), symmetry=symmetry)
scipy.io.mmwrite(\"kind-pattern\", scipy.sparse.coo_matrix(x + x.T), field=\"pattern\", symmetry=\"symmetric\")" &&
	oracle products files kind*.mtx
'

test_expect_success "Matrix Market as people and Fortran write it" '
	printf "%%%%MATRIXMARKET\302\240Matrix COORDINATE Real General\r\n%% note\r\n\r\n 2  2 5\r\n1 1 .45\r\n\r\n2\t1 1.\r\n1 2 1.0D+03\r\n2 2 1.5-100\r\n1 1 +2e0" >loose.mtx &&
	iconv -f UTF-8 -t UTF-16 loose.mtx >wide.mtx && numpy "np.save(\"eye.npy\", np.eye(2))" &&
	alone --matrix.a=loose.mtx --matrix.b=eye.npy --output.c=c.npy &&
	numpy "assert (np.load(\"c.npy\") == [[2.45, 1000], [1, 1.5e-100]]).all()" &&
	refused 2 "wide.mtx:1: .*UTF-16.*save it as UTF-8" on 2 --matrix.a=wide.mtx
'

test_expect_success "long Matrix Market files on several threads, with a comment midway" '
	numpy "
import scipy.sparse
np.save(\"eye.npy\", np.eye(300))
x = np.random.default_rng(1).normal(size=(300, 300))
scipy.io.mmwrite(\"long-array\", x + 1j * x.T, precision=17)
scipy.io.mmwrite(\"long-sparse\", scipy.sparse.coo_matrix(x), precision=17)" &&
	for name in long-array long-sparse; do
		sed "50000s/^/% note\n/; s/\$/\r/" $name.mtx >saved.mtx &&
		alone --matrix.a=saved.mtx --matrix.b=eye.npy --output.c=c.npy --grid.threads=3 &&
		numpy "assert (scipy.io.mmread(\"$name.mtx\") == np.load(\"c.npy\")).all()" || return 1
	done
'

test_expect_success "a fault deep in a long file is named by its line" '
	sed "70001s/.*/1 301 5/" long-sparse.mtx >bad.mtx && refused 2 "bad.mtx:70001: column index 301" alone --matrix.a=bad.mtx &&
	sed "70001s/.*/1 2/" long-sparse.mtx >bad.mtx && refused 2 "bad.mtx:70001: a number is missing" alone --matrix.a=bad.mtx &&
	sed "70001s/.*/1 2x/" long-array.mtx >bad.mtx && refused 2 "bad.mtx:70001: .2x. is not" alone --matrix.a=bad.mtx &&
	sed "s/^300 300\$/300 200/" long-array.mtx >bad.mtx && refused 2 "bad.mtx:60004: there are more" alone --matrix.a=bad.mtx
'

for type in float32 complex128; do
	test_expect_success "a $type result is the same in both formats" '
		sized 2 9 7 5 --matrix.type=$type --output.c=c.npy && sized 2 9 7 5 --matrix.type=$type --output.c=c.mtx &&
		numpy "assert (np.load(\"c.npy\") == scipy.io.mmread(\"c.mtx\")).all()"
	'
done

test_expect_success "the type is what the files need" '
	numpy "np.save(\"f.npy\", np.ones((2, 2), \"f4\")); np.save(\"i.npy\", np.ones((2, 2), \"i2\")); np.save(\"z.npy\", np.ones((2, 2), \"c8\"))" &&
	alone --matrix.a=f.npy --matrix.b=z.npy --output.json=r.json && holds ".config.matrix.type == \"complex64\"" &&
	alone --matrix.a=i.npy --matrix.b=z.npy --output.json=r.json && holds ".config.matrix.type == \"complex128\"" &&
	refused 2 "imaginary parts of z.npy" on 2 --matrix.a=z.npy --matrix.type=float64
'

test_expect_success "a random operand in a product that is kept is pointed out" '
	alone --matrix.a=f.npy --matrix.beta=1 --output.c=c.npy && grep "B is random" err && grep "C is random" err && ! grep "A is" err &&
	refused 2 "f.npy is no config file.*--matrix.a=" alone f.npy f.npy
'

test_expect_success "shapes that do not conform" '
	refused 2 "A .type0.npy. is 3 x 5, but B .f.npy. is 2 x 2.*transa" on 2 --matrix.a=type0.npy --matrix.b=f.npy &&
	refused 2 "matrix.m = 4, but A .f.npy." on 2 --matrix.a=f.npy --matrix.m=4
'

test_expect_success "damaged NumPy files" '
	numpy "
np.save(\"object.npy\", np.array([[None]])); np.save(\"vector.npy\", np.ones(3)); np.savez(\"both.npz\", np.ones(3))
np.lib.format.write_array_header_1_0(open(\"huge.npy\", \"wb\"), dict(descr=\"<f8\", fortran_order=False, shape=(10**9, 10**9)))" &&
	head -c 140 f.npy >short.npy && head -c 30 f.npy >stub.npy && : >empty.npy &&
	refused 2 "object.npy.*object" on 2 --matrix.a=object.npy &&
	refused 2 "vector.npy.*1 dimension" on 2 --matrix.a=vector.npy &&
	refused 2 "both.npz.*1 dimension" on 2 --matrix.a=both.npz &&
	refused 2 "huge.npy.*truncated" on 2 --matrix.a=huge.npy &&
	refused 2 "short.npy.*ends at byte 140" on 2 --matrix.b=short.npy &&
	refused 2 "stub.npy.*inside its header" on 2 --matrix.b=stub.npy &&
	refused 2 "empty.npy is empty" on 2 --matrix.c=empty.npy
'

while IFS='|' read -r text pattern; do
	test_expect_success "Matrix Market $text is refused" '
		printf "%%%%MatrixMarket matrix $text\n" >bad.mtx &&
		refused 2 "$pattern" on 2 --matrix.a=bad.mtx --matrix.populate=local
	'
done <<'END'
coordinate real general\n2 2 1000000000000000|bad.mtx:2: the header promises
array real general\n1000000000 1000000000|bad.mtx:2: the header promises
coordinate real general\n2 2 1\n3 1 5|bad.mtx:3: row index 3 is out of range
coordinate real general\n2 2 1\n1 0 5|bad.mtx:3: column index 0
coordinate real general\n2 2 2\n1 1 5|ends after 1 of 2 entries
coordinate real general\n2 2 1\n1 1 5\n2 2 5|bad.mtx:4: there are more
coordinate real general\n2 2 1\n1 1 5 6|bad.mtx:3: expected 3 numbers
coordinate complex general\n2 2 1\n1 1 5|bad.mtx:3: a number is missing
array real general\n1 1\n1,5|bad.mtx:3: '1,5' is not a number
array integer general\n1 1\n3-4|bad.mtx:3: '3-4' is not a number
array real general\n1 1\n1\240|bad.mtx:3: the byte 0xa0 is not UTF-8
array real symmetric\n1 2\n1|must be square
array quaternion general\n1 1\n1|bad.mtx:1: cannot read
END

test_expect_success "a result can replace its own input, through a link, keeping its mode" '
	chmod 640 f.npy && ln -s f.npy link.npy &&
	on 2 --matrix.a=f.npy --matrix.b=f.npy --matrix.c=f.npy --matrix.beta=1 --output.c=link.npy --matrix.populate=local &&
	numpy "assert (np.load(\"f.npy\") == 3).all()" && test -L link.npy && test "$(stat -c %a f.npy)" = 640
'

test_expect_success "outputs are refused before the multiply" '
	refused 2 "output.c: cannot write no/c.npy" on 2 --output.c=no/c.npy && test_must_be_empty out &&
	refused 2 "output.json: cannot write .*Is a directory" on 2 --output.json=. &&
	refused 2 "must end in .npy or .mtx" on 2 --output.c=c.txt &&
	refused 2 "output.json would replace f.npy" on 2 --matrix.a=f.npy --output.json=./f.npy &&
	refused 2 "output.html would replace same" on 2 --output.json=same --output.html=same
'

test_done
