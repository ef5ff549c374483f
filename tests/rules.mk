# Tests, benchmarks, fuzzers and linters. Included by the Makefile.
.PHONY: test test-built test-core test-install test-large bench bench-built bench-readers fuzz lint

ENGINE := $(filter-out %/app/main.o,$(PROGRAM))
TEST_ENVIRONMENT = BUILD='$(abspath $(BUILD))' MPIEXEC='$(MPIEXEC)' MPICC='$(MPICC)'
CORE_TESTS := $(wildcard tests/t0*.sh tests/t1*.sh)
TESTS ?= $(wildcard tests/t[0-6]*.sh)
# These often leave a core idle and judge no times, so two of them run at once, the longest first.
LIGHT_TESTS = $(strip $(foreach number,130 500 420 115 046 005 045 060 020 070 410 000 600,$(filter tests/t$(number)%,$(TESTS))))
HEAVY_TESTS = $(filter-out $(LIGHT_TESTS),$(TESTS))
PROVE ?= prove --timer

# Plain MPI programs, which must not contain the profiler.
$(BUILD)/tests/programs/%: tests/programs/%.c $(BUILD)/flags
	@mkdir -p $(@D)
	@$(MPICC) $(SOURCE_FLAGS) -O1 -g $(filter -Werror,$(CFLAGS)) -o $@ $< -lpthread -ldl -lm

$(BUILD)/tests/%.so: tests/lib/%.c $(BUILD)/flags
	@mkdir -p $(@D)
	@$(MPICC) $(SOURCE_FLAGS) -O1 $(filter -Werror,$(CFLAGS)) $(LIBRARY_PATHS) -fPIC -shared -o $@ $< -ldl

$(BUILD)/tests/units: $(BUILD)/tests/unit/units.o $(ENGINE)
	@$(LINK) -o $@ $^ $(LIBS)

# gridmul with faults on demand, so that the real one needs no hooks.
WRAPPED := summa_multiply product_run calloc realloc mmap64 vasprintf region_enter microkernel_query
$(BUILD)/tests/gridmul-faulty: $(BUILD)/tests/lib/faults.o $(PROGRAM)
	@$(LINK) -rdynamic $(addprefix -Wl$(COMMA)--wrap=,$(WRAPPED)) -o $@ $^ $(LIBS)
COMMA := ,

$(BUILD)/tests/guest: $(BUILD)/tests/lib/guest.o $(BUILD)/libgridmul.a
	@$(LINK) -Wl,--wrap=mmap64 -o $@ $^ $(LIBRARY_LIBS)

$(BUILD)/tests/hardship $(BUILD)/tests/failing_mpi: $(BUILD)/tests/%: $(BUILD)/tests/lib/%.o $(BUILD)/libgridmul.a
	@$(LINK) -o $@ $^ $(LIBRARY_LIBS)

KERNEL_SOURCES := tests/unit/kernels/check.c instrument/silent/regions.c instrument/base/clock.c \
	$(filter-out kernels/matrix/cores.c kernels/micro/blis_% kernels/micro/kernel_choice.c kernels/micro/rate.c,$(wildcard $(addprefix kernels/,matrix/*.c micro/*.c product/*.c strassen/*.c)))
$(BUILD)/tests/kernels: $(patsubst %.c,$(BUILD)/%.o,$(KERNEL_SOURCES))
	@$(LINK) -o $@ $^ -fopenmp -lm
$(BUILD)/tests/kernels-aarch64: $(KERNEL_SOURCES) $(wildcard kernels/*/*.h)
	@aarch64-linux-gnu-gcc -std=c11 -I. -D_GNU_SOURCE -O2 -fopenmp $(WARNINGS) -Werror -o $@ $(filter %.c,$^) -lm

# The simulator runs programs that are shared libraries, in a build of their own.
.PHONY: simulator simulator-built
simulator:
	@$(MAKE) --no-print-directory BUILD=$(BUILD)/simulated CPPFLAGS='$(CPPFLAGS) -include tests/simulator/flags.h' simulator-built
simulator-built: $(addprefix $(BUILD)/,simulator libgridmul-pgemm.so libexecutable.so libroutine_peer.so)

$(BUILD)/simulator: $(wildcard tests/simulator/*.[ch]) $(BUILD)/flags
	@$(MPICC) -std=c11 -I. -D_GNU_SOURCE -O2 -g $(WARNINGS) $(filter -Werror,$(CFLAGS)) -rdynamic -Wl,--as-needed -o $@ $(filter %.c,$^) -lm

# The profiler looks for MPI in the libraries that were loaded after it. This one jumps to the simulator.
$(BUILD)/libnext_mpi.so: $(BUILD)/simulator
	@nm $< | sed -n 's/.* T MPI_simulated_\(.*\)/.globl MPI_\1, PMPI_\1; .type MPI_\1, @function; .type PMPI_\1, @function; MPI_\1: PMPI_\1: jmp MPI_simulated_\1@PLT/p' | \
		$(CC) -shared -Wl,-z,noexecstack,-soname,$(@F) -x assembler -o $@ -

# A shared library cannot have a .preinit_array, and the program must call its own profiler's wrappers.
$(BUILD)/libexecutable.so: $(PROGRAM) $(BUILD)/libnext_mpi.so
	@objcopy --rename-section .preinit_array=.data.preinit $(BUILD)/app/main.o $(BUILD)/main.o
	@$(LINK) -shared -Wl,-Bsymbolic,--no-as-needed,-rpath,$(abspath $(BUILD)) -o $@ $(BUILD)/main.o $(filter-out %/app/main.o,$^) $(LIBS)

$(BUILD)/libroutine_peer.so: tests/bench/routine_peer.c $(wildcard tests/bench/*.h) $(BUILD)/flags
	@$(MPICC) $(SOURCE_FLAGS) -O2 -fPIC -shared -o $@ $< -lscalapack-mpich -lm

TEST_PROGRAMS := $(BUILD)/tests/kernels $(patsubst %.c,$(BUILD)/%,$(wildcard tests/programs/*.c)) $(BUILD)/tests/units \
	$(BUILD)/tests/gridmul-faulty $(BUILD)/tests/saboteur.so $(BUILD)/tests/other_tool.so $(BUILD)/tests/troubled_mpi.so $(BUILD)/tests/mpi_for_python.so $(BUILD)/tests/guest $(BUILD)/tests/hardship $(BUILD)/tests/failing_mpi $(BUILD)/tests/bench/yielding.so

test:
	@$(NEEDS) build hdf5 test
	@$(AGAIN) test-built

test-built: all $(TEST_PROGRAMS)
	@rm -f $(BUILD)/scratch/*.failed
	@export $(TEST_ENVIRONMENT); passed=true; \
		$(if $(LIGHT_TESTS),CORES_ARE_SHARED=1 $(PROVE) -j2 $(LIGHT_TESTS) || passed=false;) \
		$(if $(HEAVY_TESTS),$(PROVE) $(HEAVY_TESTS) || passed=false;) \
		$$passed || { tail -v -n +1 $(BUILD)/scratch/*.failed; false; }

test-core:
	@$(MAKE) --no-print-directory test TESTS='$(CORE_TESTS)'

test-install:
	@$(MAKE) --no-print-directory test TESTS='$(wildcard tests/t7*.sh)'

test-large:
	@$(MAKE) --no-print-directory test TESTS='$(wildcard tests/t9*.sh)'

$(BUILD)/tests/bench/lapack_peer: PEER_LIBS := -l:liblapack.so.3
$(BUILD)/tests/bench/blas_peer: PEER_LIBS := -l:libblas.so.3
$(BUILD)/tests/bench/pdgemm_peer $(BUILD)/tests/bench/dropin_peer $(BUILD)/tests/bench/routine_peer: PEER_LIBS := -lscalapack-mpich -lm
$(BUILD)/tests/bench/%: tests/bench/%.c $(wildcard tests/bench/*.h) $(BUILD)/flags
	@mkdir -p $(@D)
	@$(MPICC) $(SOURCE_FLAGS) -O2 -Wl,--as-needed -o $@ $< $(PEER_LIBS)

$(BUILD)/tests/bench/%.so: tests/bench/%.c $(BUILD)/flags
	@mkdir -p $(@D)
	@$(MPICC) $(SOURCE_FLAGS) -O2 -Wl,--as-needed -fPIC -shared -o $@ $< -ldl

$(addprefix $(BUILD)/tests/bench/,peak losses planning): %: %.o $(ENGINE)
	@$(LINK) -o $@ $^ $(LIBS)

# conda-forge's MKL joins the peers when it is there. `.ci/needs mkl` installs it.
MKL_PREFIX ?= $(HOME)/.cache/gridmul/mkl
MKL_PEER := $(if $(wildcard $(MKL_PREFIX)/lib/libmkl_core.so),$(BUILD)/tests/bench/mkl/libblas.so.3)
$(BUILD)/tests/bench/mkl/libblas.so.3: tests/bench/mkl.c
	@mkdir -p $(@D)
	@$(MPICC) -fPIC -shared -fopenmp -o $@ $< -L$(MKL_PREFIX)/lib -Wl,-rpath,$(MKL_PREFIX)/lib,--no-as-needed \
		$(addprefix -lmkl_,scalapack_lp64 blacs_intelmpi_lp64 intel_lp64 gnu_thread core)
	@for name in liblapack.so.3 libscalapack-mpich.so.2.2; do ln -sf $(@F) $(@D)/$$name; done

bench:
	@$(NEEDS) build bench
	@$(AGAIN) bench-built

bench-readers: all
	$(TEST_ENVIRONMENT) $(PYTHON) -u tests/bench/readers.py
PYTHON ?= /usr/bin/python3

bench-built: all simulator $(MKL_PEER) $(addprefix $(BUILD)/tests/bench/,blas_peer lapack_peer pdgemm_peer dropin_peer routine_peer bandwidth peak losses planning call_cost own_clock.so yielding.so)
	$(TEST_ENVIRONMENT) python3 -u tests/bench/bench.py $(PARTS)

# One fuzzer for each reader. FUZZ_SECONDS is for each, and `make -j2 fuzz` runs two at once.
FUZZ_SECONDS ?= 300
READERS := ini npy mtx record
FUZZ_BUILD := $(BUILD)/fuzz
fuzz:
	@$(NEEDS) build fuzz
	@MPICH_CC=clang OMPI_CC=clang $(MAKE) --no-print-directory BUILD=$(FUZZ_BUILD) $(addprefix fuzz-,$(READERS)) \
		CFLAGS='-O1 -g -fsanitize=fuzzer-no-link,address,undefined -fno-sanitize-recover=all'

$(BUILD)/tests/fuzzer: $(BUILD)/tests/fuzz/readers.o $(ENGINE)
	@$(LINK) -fsanitize=fuzzer -o $@ $^ $(LIBS)

fuzz-%: $(BUILD)/tests/fuzzer
	@mkdir -p $(BUILD)/corpus/$*
	@cp $(SEEDS_$*) $(BUILD)/corpus/$*
	READER=$* $< -max_total_time=$(FUZZ_SECONDS) -timeout=10 -rss_limit_mb=1000 -verbosity=0 -close_fd_mask=2 \
		-print_final_stats=1 -artifact_prefix=$(BUILD)/$*- $(BUILD)/corpus/$*
SEEDS_ini := configs/*.ini
SEEDS_npy := tests/fixtures/format-1/*.npy
SEEDS_mtx := tests/fixtures/format-1/*.mtx tests/fuzz/*.mtx
SEEDS_record := tests/fixtures/format-1/*.json tests/fixtures/format-1/study/study.json

SOURCES = $(shell find app comm kernels instrument tests docs -name '*.[ch]')
SCRIPTS = docs/options.sh .ci/run .ci/needs tests/*.sh tests/lib/*.sh tests/lib/slow-link tests/lib/cluster jobscripts/*.sbatch configs/completion.bash
MPI_INCLUDES = $(patsubst -I%,-isystem%,$(filter -I%,$(shell $(MPICC) -show)))
lint: $(EMBEDDED)
	@echo clang-format
	@clang-format --dry-run --Werror $(SOURCES)
	shellcheck $(SCRIPTS)
	pyflakes3 tests docs/examples comm/api/python
	mypy --strict --cache-dir=$(BUILD)/mypy comm/api/python/gridmul comm/api/python/*.py docs/examples/*.py tests/bench/*.py tests/simulator/*.py
	@echo clang-tidy
	@printf '%s\n' $(filter %.c,$(SOURCES)) | xargs -P "$$(nproc)" -n 8 sh -c \
		'clang-tidy --quiet "$$@" -- $$0 2>&1 | { ! grep -v "warnings\? generated"; }' \
		'$(subst ',,$(SOURCE_FLAGS)) $(MPI_INCLUDES) -Icomm/api'

-include $(wildcard $(BUILD)/tests/*/*.d)
