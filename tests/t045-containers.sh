#!/bin/sh
test_description="Compressed files, archives, vectors and HDF5"
. "$(dirname "$0")/lib/harness.sh"

# Usage: product_is EXPRESSION OPTION...; of the arrays a, b, z and v.
product_is() {
	product_expression=$1
	shift
	for populate in root local; do
		on 4 --grid.rows=2 --grid.block=7 --matrix.populate=$populate --output.c=c.npy "$@" &&
			numpy "globals().update(np.load('arrays.npz')); c = np.load('c.npy'); want = $product_expression
assert c.shape == want.shape and np.allclose(c, want, 1e-4, 1e-4)" || return 1
	done
}

test_expect_success "set-up" '
	numpy "
rng = np.random.default_rng(1)
a, b, v = rng.normal(size=(90, 2300)), np.asfortranarray(rng.normal(size=(2300, 40))), rng.normal(size=2300)
z = (rng.normal(size=(2300, 5)) + 1j * rng.normal(size=(2300, 5))).astype(\"c8\")
np.savez(\"arrays.npz\", a=a, b=b, z=z, v=v); np.savez_compressed(\"only:one.npz\", a)
np.save(\"a.npy\", a); np.save(\"v.npy\", v); scipy.io.mmwrite(\"b.mtx\", b)" && gzip -k a.npy b.mtx
'

test_expect_success "gzipped files" 'product_is "a @ b" --matrix.a=a.npy.gz --matrix.b=b.mtx.gz'

test_expect_success "archives, stored and compressed, with and without a name" '
	product_is "a @ z" --matrix.a=only:one.npz --matrix.b=arrays.npz:z &&
	refused 2 "several arrays; name one as FILE:NAME, of: a, b, z, v" on 2 --matrix.a=arrays.npz &&
	refused 2 "no array called q" on 2 --matrix.a=arrays.npz:q && refused 2 "leave out :q" on 2 --matrix.a=a.npy:q &&
	refused 2 "output.json would replace arrays.npz" on 2 --matrix.a=arrays.npz:a --output.json=arrays.npz
'

test_expect_success "of an archive's members with one name, the last is read, as by NumPy" '
	numpy "
import warnings, zipfile
warnings.simplefilter(\"ignore\")
np.save(\"stale.npy\", np.zeros((3, 3)))
for path, names in (\"twice.npz\", [\"a.npy\"] * 2), (\"suffix.npz\", [\"a.npy.npy\", \"a.npy\", \"a.npy.npy\"]):
    with zipfile.ZipFile(path, \"w\") as archive:
        for index, name in enumerate(names):
            archive.write(\"a.npy\" if index == 1 else \"stale.npy\", name)" &&
	for place in twice.npz twice.npz:a suffix.npz:a.npy; do
		alone --matrix.a=$place --matrix.b=v.npy --output.c=c.npy &&
		numpy "assert np.allclose(np.load(\"c.npy\")[:, 0], np.load(\"twice.npz\")[\"a\"] @ np.load(\"v.npy\"))" || return 1
	done
'

test_expect_success "a rank that finds another file under the name does not misread it" '
	mkdir here there && numpy "np.save(\"here/x.npy\", np.ones((4, 6))); np.save(\"there/x.npy\", np.ones((6, 4)))" &&
	set -- "$GRIDMUL" --matrix.a=x.npy --matrix.n=4 --matrix.populate=local --grid.rows=2 --grid.block=1 &&
	refused 2 "x.npy is not what rank 0 read" capture "$MPIEXEC" -n 1 -wdir "$PWD/here" "$@" : -n 1 -wdir "$PWD/there" "$@"
'

test_expect_success "a 1-D array is the vector that conforms" '
	product_is "a @ v[:, None]" --matrix.a=a.npy --matrix.b=v.npy && product_is "v[None] @ b" --matrix.a=arrays.npz:v --matrix.b=b.mtx &&
	product_is "v[None] @ v[:, None]" --matrix.a=v.npy --matrix.b=v.npy --matrix.k=2300 &&
	refused 2 "v.npy has 1 dimension, and could be a row or a column" on 2 --matrix.a=v.npy --matrix.b=v.npy
'

test_expect_success "damaged and overgrown files are refused" '
	for file in a.npy.gz b.mtx.gz arrays.npz; do head -c 50000 $file >cut-$file; done &&
	refused 2 "cut-a.npy.gz.*truncated" on 2 --matrix.a=cut-a.npy.gz && refused 2 "cut-b.mtx.gz.*truncated" on 2 --matrix.a=cut-b.mtx.gz &&
	refused 2 "cut-arrays.npz is a damaged" on 2 --matrix.a=cut-arrays.npz:a &&
	cp arrays.npz flipped.npz && printf xyz | dd of=flipped.npz bs=1 seek=9000 conv=notrunc && refused 2 "CRC" on 2 --matrix.a=flipped.npz:a &&
	head -c 40000000 /dev/zero | cat a.npy - | gzip -1 >long.npy.gz && refused 2 "inflates past" on 2 --matrix.a=long.npy.gz &&
	{ printf "%%%%MatrixMarket matrix array real general\n1 1\n" && yes "" | head -c 40000000; } | gzip -1 >long.mtx.gz &&
	refused 2 "inflates far past" on 2 --matrix.a=long.mtx.gz
'

test_expect_success "other formats say how to convert them" '
	tar czf a.tgz a.npy && refused 2 "tar xf" alone --matrix.a=a.tgz &&
	echo 1,2 >a.csv && refused 2 "numpy.loadtxt" alone --matrix.a=a.csv &&
	numpy "scipy.io.savemat(\"old.mat\", {\"a\": 1}); import scipy.sparse as s; s.save_npz(\"sparse.npz\", s.eye(3).tocsr())" &&
	refused 2 "save -v7.3" alone --matrix.a=old.mat && refused 2 "mmwrite" alone --matrix.a=sparse.npz
'

while IFS="|" read -r pattern text; do
	test_expect_success "Matrix Market $text is refused" '
		printf "%%%%MatrixMarket matrix $text" >bad.mtx && refused 2 "$pattern" on 2 --matrix.a=bad.mtx --matrix.populate=local
	'
done <<'END'
lists both .[12],[12]. and|coordinate real symmetric\n2 2 3\n1 1 1\n2 1 5\n1 2 5\n
lists both|coordinate pattern skew-symmetric\n9 9 2\n9 1\n1 9\n
bad.mtx:3: this line holds a row|array real general\n2 2\n1 2\n3 4\n
bad.mtx:4: this line holds a row|array real symmetric\n3 3\n1\n2 3\n4 5 6\n
END

test_expect_success HDF5 "HDF5 datasets, and MATLAB's the right way round" '
	numpy "
import h5py
globals().update(np.load(\"arrays.npz\"))
with h5py.File(\"data.h5\", \"w\") as file:
    file.create_dataset(\"run/a\", data=a, chunks=(16, 100), compression=\"gzip\")
    file.create_dataset(\"lzf\", data=np.ones((50, 50)), compression=\"lzf\")
    file[\"z\"], file[\"v\"], file[\"signs\"], file[\"cube\"], file[\"words\"] = z, v.astype(\">f4\"), b > 0, np.ones((2, 2, 2)), [[b\"x\"]]
with h5py.File(\"z.mat\", \"w\", userblock_size=512) as file:
    file[\"z\"] = np.rec.fromarrays([z.T.real, z.T.imag], names=\"real,imag\")
    file[\"z\"].attrs[\"MATLAB_class\"] = np.bytes_(\"single\")
open(\"z.mat\", \"r+b\").write(b\"MATLAB 7.3 MAT-file\")" &&
	product_is "a @ z" --matrix.a=data.h5:/run/a --matrix.b=z.mat && product_is "v[None] @ z" --matrix.a=data.h5:v --matrix.b=data.h5:z &&
	product_is "a @ (b > 0)" --matrix.a=data.h5:run/a --matrix.b=data.h5:signs &&
	refused 2 "neither 1 nor 2" on 2 --matrix.a=data.h5:cube && refused 2 "text or records" on 2 --matrix.a=data.h5:words &&
	head -c 9000 data.h5 >cut.h5 && refused 2 "cannot read cut.h5.*truncated" on 2 --matrix.a=cut.h5:z && test "$(wc -l <err)" = 1
'

test_expect_success HDF5 "a missing filter is named as the cause" 'refused 2 "filter .32000, lzf" alone --matrix.a=data.h5:lzf'

test_expect_success HDF5 "a result joins the datasets that a file has" '
	set -- --matrix.a=data.h5:run/a --matrix.b=data.h5:z &&
	on 2 "$@" --output.c=data.h5:out/c --matrix.alpha=0 && on 3 "$@" --output.c=data.h5:out/c --matrix.populate=local && on 2 "$@" --output.c=new.h5 &&
	numpy "
import h5py
old, new = h5py.File(\"data.h5\"), h5py.File(\"new.h5\")
want = old[\"run/a\"][:] @ old[\"z\"][:]
assert new[\"c\"].dtype == complex and np.allclose(new[\"c\"][:], want) and np.allclose(old[\"out/c\"][:], want)" &&
	refused 2 "is a group" on 2 "$@" --output.c=data.h5:run && cp a.npy not.h5 && refused 2 "cannot add to not.h5" on 2 --output.c=not.h5
'

test_expect_success HDF5,NAMESPACES "a full disk leaves an HDF5 file whole" '
	mkdir small && refused 1 "cannot write small/c.h5.*No space" capture unshare -rm sh -c "
		mount -t tmpfs -o size=256k tmpfs small && cp new.h5 small/c.h5 && \"\$@\"
		code=\$?; cmp new.h5 small/c.h5 && test \"\$(ls -A small)\" = c.h5 && exit \$code" - "$GRIDMUL" --matrix.k=9 --output.c=small/c.h5:d
'

test_done
