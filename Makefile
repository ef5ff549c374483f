# Plain `make` installs nothing. docs/installing.md lists the variables.
.DEFAULT_GOAL := all
.DELETE_ON_ERROR:

BUILD ?= build
PREFIX ?= /usr/local
VERSION := $(shell sed -n 's/.*GRIDMUL_VERSION "\(.*\)"/\1/p' instrument/base/version.h)

# On Debian, Open MPI takes over the plain names when both are installed. Names found elsewhere,
# as after `module load`, are the user's own choice.
PLAIN_MPICC := $(shell command -v mpicc)
DEBIAN_MPICH := $(if $(filter-out /usr/bin/mpicc /bin/mpicc,$(PLAIN_MPICC)),,$(shell command -v mpicc.mpich))
MPICC ?= $(if $(DEBIAN_MPICH),mpicc.mpich,mpicc)
MPIEXEC ?= $(if $(findstring mpicc,$(MPICC)),$(subst mpicc,mpiexec,$(MPICC)),mpiexec)

CFLAGS ?= -O3 -g
PREFIXES := $(BLIS_PREFIX) $(INIPARSER_PREFIX) $(JANSSON_PREFIX) $(HWLOC_PREFIX) $(ELFUTILS_PREFIX) $(ZLIB_PREFIX) $(LIBZIP_PREFIX) $(HDF5_PREFIX)
INCLUDES := $(foreach prefix,$(PREFIXES),$(addprefix -isystem $(prefix)/include,/ /blis /iniparser)) \
	-idirafter /usr/include/iniparser -idirafter /usr/include/blis -idirafter /usr/include/hdf5/serial
# HDF5=no builds without it even where it is found. Debian's serial build has a name of its own.
HDF5_HEADER := $(shell $(MPICC) $(INCLUDES) $(CPPFLAGS) -M -include hdf5.h -x c /dev/null 2>/dev/null | grep -o '[^ ]*/hdf5\.h')
HDF5 ?= $(if $(HDF5_HEADER),yes,no)
HDF5_LIBS := $(if $(filter yes,$(HDF5)),$(if $(findstring hdf5/serial/,$(HDF5_HEADER)),-lhdf5_serial,-lhdf5))
LIBRARY_PATHS := $(foreach prefix,$(PREFIXES),$(foreach lib,$(wildcard $(prefix)/lib $(prefix)/lib64),-L$(lib) -Wl,-rpath,$(lib)))
WARNINGS := -Wall -Wextra -Wshadow -Wstrict-prototypes -Wmissing-prototypes -Wformat=2
DEFINES := -D_GNU_SOURCE -D_FILE_OFFSET_BITS=64 -DDEFAULT_MPIEXEC='"$(MPIEXEC)"'
SOURCE_FLAGS := -std=c11 -I. -I$(BUILD) $(INCLUDES) $(DEFINES) $(CPPFLAGS) -fopenmp $(WARNINGS)
COMPILE := $(MPICC) $(SOURCE_FLAGS) $(CFLAGS) -fPIC
LINK := $(MPICC) $(CFLAGS) $(LIBRARY_PATHS) $(LDFLAGS)
INSTRUMENT_LIBS := -ljansson -ldl -lpthread -lm
LIBS = -fopenmp -liniparser -lhwloc -ldw -lelf -lzip -lz $(HDF5_LIBS) -lrt $(INSTRUMENT_LIBS)

objects = $(patsubst %.c,$(BUILD)/%.o,$(sort $(wildcard $(addsuffix /*.c,$(1)) $(addsuffix /*/*.c,$(1)))))
PRELOAD := $(call objects,instrument/preload)
SILENT := $(call objects,instrument/silent)
TALLY := $(call objects,instrument/tally)
INSTRUMENT := $(filter-out $(PRELOAD) $(SILENT) $(TALLY),$(call objects,instrument)) $(BUILD)/wrappers.o
FORMATS := $(if $(HDF5_LIBS),$(call objects,app/io/hdf5),$(BUILD)/app/io/without_hdf5.o)
BLIS_CALLERS := $(addprefix $(BUILD)/kernels/micro/,blis_kernel.o blis_library.o)
ENGINE_OBJECTS := $(filter-out $(BUILD)/comm/scalapack/% $(BLIS_CALLERS),$(call objects,comm kernels)) $(BUILD)/blis.o
LIBRARY := $(ENGINE_OBJECTS) $(SILENT) \
	$(addprefix $(BUILD)/instrument/,base/clock.o base/option.o base/parse.o base/status.o base/system_file.o machine/cpu.o machine/limits.o)
LIBRARY_LIBS := -fopenmp -lpthread -lrt -lm
DROP_IN := $(patsubst %.c,$(BUILD)/%.o,$(wildcard comm/scalapack/*.c instrument/base/*.c)) $(TALLY) $(BUILD)/kernels/matrix/axis.o \
	$(addprefix $(BUILD)/instrument/,code/linker.o machine/cpu_text.o machine/host.o machine/launcher.o text/line.o text/pgemm_text.o)
WATCHER := $(call objects,comm/scalapack/profiler) $(addprefix $(BUILD)/,$(addprefix comm/scalapack/,descriptors.o host.o rules.o workspace.o) kernels/matrix/axis.o)
CORE := $(call objects,comm/scalapack/core)
SONAME := libgridmul.so.1
PROGRAM := $(filter-out %/without_hdf5.o,$(call objects,app)) $(ENGINE_OBJECTS) $(BUILD)/comm/scalapack/settings.o $(FORMATS) $(INSTRUMENT)

.PHONY: all library run clean install install-library uninstall dist always
all: $(BUILD)/gridmul $(BUILD)/libgridmul-profile.so $(BUILD)/libgridmul-pgemm.so library
PYTHON_FILES := $(notdir $(wildcard comm/api/python/gridmul/*.py)) py.typed
library: $(BUILD)/libgridmul.so $(BUILD)/libgridmul.a $(addprefix $(BUILD)/python/gridmul/,$(PYTHON_FILES) $(SONAME))

$(BUILD)/python/gridmul/%: comm/api/python/gridmul/%
	@install -D -m 644 $< $@

# The Python package finds its library by a relative link, here and when it is installed.
$(BUILD)/python/gridmul/$(SONAME): | $(BUILD)/libgridmul.so
	@mkdir -p $(@D)
	@ln -sf ../../libgridmul.so $@

$(BUILD)/libgridmul.so: $(LIBRARY) comm/api/exports.map
	@echo "  LD $@"
	@$(LINK) -shared -Wl,-z,defs,-soname,$(SONAME),--version-script=$(filter %.map,$^) -o $@ $(filter %.o,$^) $(LIBRARY_LIBS)
	@ln -sf libgridmul.so $(BUILD)/$(SONAME)

# --as-needed drops the MPI that the compiler adds; comm/scalapack/request.h says why.
$(BUILD)/libgridmul-pgemm.so: $(DROP_IN) comm/scalapack/exports.map $(BUILD)/libgridmul-pgemm-core.so
	@echo "  LD $@"
	@$(LINK) -shared -Wl,--as-needed,-z,defs,-soname,$(@F),--version-script=$(filter %.map,$^) -o $@ $(filter %.o,$^) $(INSTRUMENT_LIBS)

$(BUILD)/libgridmul-pgemm-core.so: $(CORE) $(LIBRARY) comm/scalapack/core/exports.map
	@echo "  LD $@"
	@$(LINK) -shared -Wl,-z,defs,--version-script=$(filter %.map,$^) -o $@ $(filter %.o,$^) $(LIBRARY_LIBS)

# A private copy of BLIS. Its symbols are local, so that it cannot take the place of a program's BLAS, and
# kernels/micro/blis_library.c answers its questions about the environment.
$(BUILD)/blis.o: $(BLIS_CALLERS)
	@echo "  LD $@"
	@$(CC) -r -nostdlib -Wl,--wrap=getenv -o $@ $^ $(filter -L%,$(LIBRARY_PATHS) $(LDFLAGS)) -l:libblis.a
	@objcopy --wildcard --keep-global-symbol='blis_*' $@

# One object whose other names are local, so that they cannot clash with a program's.
$(BUILD)/libgridmul.a: $(LIBRARY)
	@echo "  AR $@"
	@$(LD) -r -o $(BUILD)/libgridmul.o $^
	@objcopy --wildcard --keep-global-symbol='gridmul_*' $(BUILD)/libgridmul.o
	@$(AR) rcs $@ $(BUILD)/libgridmul.o

# -rdynamic puts function names in crash reports.
$(BUILD)/gridmul: $(PROGRAM)
	@echo "  LD $@"
	@$(LINK) -rdynamic -o $@ $(filter %.o,$^) $(LIBS)

$(BUILD)/libgridmul-profile.so: $(PRELOAD) $(WATCHER) $(filter-out %/topology.o,$(INSTRUMENT)) instrument/preload/exports.map $(BUILD)/libgridmul-pgemm-core.so
	@echo "  LD $@"
	@$(LINK) -shared -Wl,--version-script=$(filter %.map,$^) -o $@ $(filter %.o,$^) -ldw -lrt $(INSTRUMENT_LIBS)

$(BUILD)/%.o: %.c $(BUILD)/flags
	@mkdir -p $(@D)
	@echo "  CC $<"
	@$(COMPILE) -fno-semantic-interposition $(FILE_FLAGS) -MMD -MP -c -o $@ $<

$(addprefix $(BUILD)/kernels/eigen/,two_sided.o bulge.o chain.o): FILE_FLAGS := -ffp-contract=fast

# The peak is that of the processor, whatever CFLAGS says.
$(BUILD)/kernels/micro/peak.o: FILE_FLAGS := -O2 -ffp-contract=fast
$(BUILD)/kernels/eigen/bisection.o: FILE_FLAGS := -fno-trapping-math

$(BUILD)/wrappers.c: instrument/pmpi/wrappers.awk instrument/pmpi/calls.txt $(BUILD)/flags
	awk -f instrument/pmpi/wrappers.awk instrument/pmpi/calls.txt >$@

$(BUILD)/wrappers.o: $(BUILD)/wrappers.c
	@$(COMPILE) -MMD -MP -c -o $@ $<

EMBEDDED := $(BUILD)/instrument/html/page.css.bytes $(BUILD)/instrument/html/page.js.bytes
$(BUILD)/instrument/html/page.o: $(EMBEDDED)
$(BUILD)/%.bytes: %
	@mkdir -p $(@D)
	@od -An -v -tu1 $< | sed 's/[0-9][0-9]*/&,/g' >$@

# Rewritten only when the compiler or its flags change, and then everything is built again.
$(BUILD)/flags: export FLAGS = $(COMPILE) $(LINK) $(HDF5_LIBS)
$(BUILD)/flags: always
	@mkdir -p $(@D)
	@[ "$$FLAGS" = "$$(cat $@ 2>/dev/null)" ] || { $(NEEDS) --check $(NEEDED) && printf '%s\n' "$$FLAGS" >$@; }

# The library alone needs only MPI and BLIS.
NEEDED = $(if $(filter-out library install-library %/libgridmul.so,$(or $(MAKECMDGOALS),all)),build,library)
NEEDS = MPICC='$(MPICC)' INCLUDES='$(INCLUDES) $(CPPFLAGS)' sh .ci/needs
# Packages change what the variables above find, so work that follows an install gets a new make.
AGAIN = $(MAKE) --no-print-directory $(if $(filter -j%,$(MAKEFLAGS)),,-j$(shell nproc))

RANKS ?= $(shell test "$$(nproc)" -ge 4 && echo 4 || { test "$$(nproc)" -ge 2 && echo 2 || echo 1; })
CONFIG ?= configs/default.ini
run:
	@$(NEEDS) build hdf5
	@$(AGAIN) run-built

.PHONY: run-built
run-built: all
	$(MPIEXEC) -n $(RANKS) $(BUILD)/gridmul $(CONFIG)

# The program finds its library in ../lib, so the installed tree can be moved.
DATA := $(DESTDIR)$(PREFIX)/share
LIB := $(DESTDIR)$(PREFIX)/lib
PRELOADED := libgridmul-profile.so libgridmul-pgemm.so libgridmul-pgemm-core.so
MODULEFILE := share/modulefiles/gridmul/$(VERSION)
INSTALLED := bin/gridmul include/gridmul.h include/gridmul.f90 share/man/man1/gridmul.1 share/bash-completion/completions/gridmul \
	$(addprefix lib/,$(PRELOADED) libgridmul.so $(SONAME) libgridmul.a pkgconfig/gridmul.pc) \
	$(addprefix lib/cmake/gridmul/,gridmul-config.cmake gridmul-config-version.cmake) \
	$(MODULEFILE) $(addprefix share/doc/gridmul/,README.md $(wildcard docs/*.md)) \
	$(addprefix share/gridmul/,$(wildcard configs/*.ini jobscripts/*.sbatch) $(subst docs/,,$(wildcard docs/examples/*)))
# A folder that Python already searches is best, and most prefixes have none.
PYTHON_DIR ?= $(shell for python in $(if $(filter file,$(origin PYTHON)),python3) $(PYTHON); do \
	$$python comm/api/python/site_folder.py "$(PREFIX)" 2>/dev/null && exit; done; echo lib/python3/site-packages)
PACKAGE = $(DESTDIR)$(PREFIX)/$(PYTHON_DIR)/gridmul
FILL_IN = sed -e 's|@VERSION@|$(VERSION)|; s|@LIBS@|$(LIBRARY_PATHS) $(LIBRARY_LIBS)|; s|@MPI_SUFFIX@|$(suffix $(firstword $(MPICC)))|'

install-library: library
	install -D -m 644 $(BUILD)/libgridmul.so "$(LIB)/$(SONAME)"
	ln -sf $(SONAME) "$(LIB)/libgridmul.so"
	install -m 644 $(BUILD)/libgridmul.a "$(LIB)"
	install -D -m 644 -t "$(DESTDIR)$(PREFIX)/include" comm/api/gridmul.h comm/api/gridmul.f90
	install -d "$(LIB)/pkgconfig" "$(LIB)/cmake/gridmul"
	$(FILL_IN) comm/api/gridmul.pc >"$(LIB)/pkgconfig/gridmul.pc"
	for file in gridmul-config.cmake gridmul-config-version.cmake; do $(FILL_IN) comm/api/$$file >"$(LIB)/cmake/gridmul/$$file"; done
	install -D -m 644 -t "$(PACKAGE)" $(addprefix comm/api/python/gridmul/,$(PYTHON_FILES))
	ln -sfr "$(LIB)/$(SONAME)" "$(PACKAGE)/$(SONAME)"

install: all install-library
	install -D -m 755 $(BUILD)/gridmul "$(DESTDIR)$(PREFIX)/bin/gridmul"
	install -D -m 644 -t "$(LIB)" $(addprefix $(BUILD)/,$(PRELOADED))
	install -D -m 644 -t "$(DATA)/gridmul/examples" docs/examples/*
	install -D -m 644 docs/gridmul.1 "$(DATA)/man/man1/gridmul.1"
	install -D -m 644 -t "$(DATA)/doc/gridmul" README.md
	install -D -m 644 -t "$(DATA)/doc/gridmul/docs" docs/*.md
	install -d "$(DATA)/modulefiles/gridmul"
	$(FILL_IN) -e 's|@PYTHON_DIR@|$(PYTHON_DIR)|; s|@PREFIX@|$(subst &,\&,$(PREFIX))|' configs/modulefile >"$(DESTDIR)$(PREFIX)/$(MODULEFILE)"
	install -D -m 644 configs/completion.bash "$(DATA)/bash-completion/completions/gridmul"
	install -D -m 644 -t "$(DATA)/gridmul/configs" configs/*.ini
	install -D -m 644 -t "$(DATA)/gridmul/jobscripts" jobscripts/*.sbatch

uninstall:
	for file in $(INSTALLED); do rm -f "$(DESTDIR)$(PREFIX)/$$file"; done
	package="$(PACKAGE)" && for file in $(PYTHON_FILES) $(SONAME); do rm -f "$$package/$$file"; done && rm -rf "$$package/__pycache__"
	rmdir "$(PACKAGE)" "$(DATA)/gridmul/configs" "$(DATA)/gridmul/jobscripts" "$(DATA)/gridmul/examples" "$(DATA)/gridmul" "$(LIB)/cmake/gridmul" \
		"$(DATA)/doc/gridmul/docs" "$(DATA)/doc/gridmul" "$(DATA)/modulefiles/gridmul" 2>/dev/null || true

DISTRIBUTED := Makefile README.md pyproject.toml .ci .clang-format .clang-tidy .gitignore app comm configs docs instrument jobscripts kernels tests
dist:
	@mkdir -p $(BUILD)
	tar -czf $(BUILD)/gridmul-$(VERSION).tar.gz --sort=name --owner=0 --group=0 --numeric-owner \
		--exclude=__pycache__ --transform 's,^,gridmul-$(VERSION)/,' $(DISTRIBUTED)

# The table of options ends docs/configuration.md.
.PHONY: docs
docs: $(BUILD)/gridmul
	sed -i '/^| `[a-z]*\.[a-z_]*` | /d' docs/configuration.md
	sh docs/options.sh $< >>docs/configuration.md

clean:
	rm -rf $(BUILD)

include tests/rules.mk
-include $(PROGRAM:.o=.d) $(BLIS_CALLERS:.o=.d) $(PRELOAD:.o=.d) $(SILENT:.o=.d) $(DROP_IN:.o=.d) $(CORE:.o=.d) $(WATCHER:.o=.d)
