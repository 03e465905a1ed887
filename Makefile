# make            build every tool into build/bin
# make deps       install the packages that building and testing need; before demo, install or deb,
#                 only what those need
# make demo       profile a sample program into flame.svg
# make test       run the tests; ONLY=pattern picks files, and CASE=pattern tests in shell files
#                 UPDATE=1 rewrites golden files; SLOW=1 adds the exhaustive tests and go tool pprof
# make lint       check C, shell, JavaScript and CI jobs, after scripts/deps install lint
# make format     lay the C out as make lint wants it
# make cross-test build for ARM, MIPS and s390x and test under qemu; see docs/internals/testing.md
# make bench      measure against the peers found on PATH
# make fuzz       run each libFuzzer entry for TIME=60 seconds; ONLY=pattern picks entries
# make static     build build/static/prec, which only records with --raw and needs only libzstd
# make compile_commands.json   for clangd and other editors' tools
# make install    honours PREFIX and DESTDIR, as does make uninstall
# make dist       pack the source into build/pflame-VERSION.tar.gz
# make deb        make a Debian package in build, from DEBFULLNAME and DEBEMAIL or git's user
# SANITIZE=1      does any of these under ASan and UBSan, in build/sanitize
# SANITIZE=thread builds under TSan, in build/thread; make test then runs only the tests of threads

PREFIX ?= /usr/local
BINDIR ?= $(PREFIX)/bin
MANDIR ?= $(PREFIX)/share/man
DOCDIR ?= $(PREFIX)/share/doc/pflame
BASHDIR ?= $(PREFIX)/share/bash-completion/completions
ZSHDIR ?= $(PREFIX)/share/zsh/site-functions
THREADS_ONLY = $(filter thread,$(SANITIZE))
BUILD ?= $(if $(THREADS_ONLY),build/thread,$(if $(SANITIZE),build/sanitize,build))
CFLAGS ?= -O2 -g
PKG_CONFIG ?= pkg-config

# pkg-config's names. libiberty has none, and xxHash is used from its header alone.
PACKAGES = libdw libelf libisal expat jansson libzstd liblzma zlib
# Asked once, and only when a recipe needs the answer, since "make deps" may install them first.
ask_once = $(eval $(1) := $$(shell $(2)))$($(1))
PACKAGE_CFLAGS = $(call ask_once,PACKAGE_CFLAGS,$(PKG_CONFIG) --cflags $(PACKAGES) libxxhash; \
	$(PKG_CONFIG) --silence-errors --cflags libunwind-generic)
PACKAGE_LIBS = $(call ask_once,PACKAGE_LIBS,$(PKG_CONFIG) --libs $(PACKAGES))

WARNINGS = -Wall -Wextra -Wshadow -Wstrict-prototypes -Wmissing-prototypes -Wno-unused-parameter
LANGUAGE = -std=gnu11 -D_GNU_SOURCE -D_FILE_OFFSET_BITS=64 -I.
SANITIZERS = $(if $(THREADS_ONLY),-fsanitize=thread, \
	$(if $(SANITIZE),-fsanitize=address -fsanitize=undefined -fno-sanitize-recover=all))
COMPILE = $(CC) $(LANGUAGE) $(WARNINGS) $(SANITIZERS) -ffile-prefix-map=$(CURDIR)=. \
	$(CPPFLAGS) $(PACKAGE_CFLAGS) $(CFLAGS)
# With --as-needed, each tool loads only the libraries that it calls.
LINK = $(CC) $(SANITIZERS) $(CFLAGS) -pthread -Wl,--as-needed $(LDFLAGS)
# libunwind is optional, since Debian's conflicts with libc++-dev. It is linked if its headers were used.
LIBUNWIND_OBJECT = $(call objects_of,$(filter %/libunwind.c,$(SOURCES)))
LIBUNWIND = $(shell grep -qs libunwind-common.h $(LIBUNWIND_OBJECT:.o=.d) && $(PKG_CONFIG) --libs libunwind-generic)
LIBS = $(LIBUNWIND) -liberty $(PACKAGE_LIBS) -ldl -lm $(LDLIBS)

# A tool is a folder with a main.c, here or in filters/, or one file in filters/.
FOLDER_prec = record
FOLDER_pcollapse = collapse
FOLDER_pdemangle = demangle
FOLDER_pflame = flamegraph
FILTER_FOLDERS = $(patsubst filters/%/main.c,%,$(wildcard filters/*/main.c))
$(foreach tool,$(FILTER_FOLDERS),$(eval FOLDER_$(tool) = filters/$(tool)))
FOLDER_TOOLS = prec pcollapse pdemangle pflame $(FILTER_FOLDERS)
FILTERS = $(basename $(notdir $(wildcard filters/*.c)))
SCRIPT_TOOLS = pflame-run pflame-ci
TOOLS = $(FOLDER_TOOLS) $(FILTERS) $(SCRIPT_TOOLS)
THREADED_TOOLS = prec pcollapse pflame
FOLDERS = lib filters $(SCRIPT_TOOLS) $(foreach tool,$(FOLDER_TOOLS),$(FOLDER_$(tool)))

sources_in = $(wildcard $(1)/*.c $(1)/*/*.c $(1)/*/*/*.c)
# The folder at the top of a path: record, or filters/pgate.
top_folder = $(firstword $(foreach folder,$(filter-out filters,$(FOLDERS)),$(if $(filter $(folder)/%,$(1)),$(folder))))
objects_of = $(patsubst %.c,$(BUILD)/obj/%.o,$(1))

SOURCES = $(foreach folder,$(FOLDERS),$(call sources_in,$(folder)))
MANUAL_SOURCES = $(wildcard $(FOLDERS:=/*.1.scd))
MANUALS = $(patsubst %.scd,$(BUILD)/man/%,$(notdir $(MANUAL_SOURCES)))
COMPLETIONS = $(BUILD)/completions/pflame.bash $(BUILD)/completions/_pflame
DOCS = README.md CHANGELOG.md CONTRIBUTING.md LICENSE $(wildcard docs/*.* docs/internals/*)
# tests/unit/FOLDER/NAME.c tests the code in FOLDER. tests/tools/ has the tests' own helpers.
UNIT_TESTS = $(patsubst %.c,$(BUILD)/%,$(call sources_in,tests/unit))
HELPERS = $(patsubst %.c,$(BUILD)/%,$(wildcard tests/tools/*.c bench/*.c))
# tests/fuzz/FOLDER/NAME.c has entries for FOLDER. Without libFuzzer, they replay saved inputs.
FUZZERS = $(patsubst tests/fuzz/%.c,$(BUILD)/fuzzers/%,$(wildcard tests/fuzz/*/*.c tests/fuzz/filters/*/*.c))

# The static recorder: what needs no library but libc and libzstd. Its objects serve every BUILD.
STATIC ?= build/static
STATIC_CFLAGS ?= -Os
STATIC_LIBS = -lzstd -lm
STATIC_FOLDERS = $(addprefix lib/,base io cli elf) \
	$(addprefix record/,model os arch perf archive inspectors target samplers cputime stat cli live raw static)
STATIC_SOURCES = $(filter-out record/samplers/heap/%,$(foreach folder,$(STATIC_FOLDERS),$(call sources_in,$(folder))))

.PHONY: all static deps demo test test-programs cross-test lint format bench install uninstall dist deb clean
.PHONY: fuzz run-fuzzers compile_commands.json
.DELETE_ON_ERROR:
.SECONDEXPANSION:

all: $(TOOLS:%=$(BUILD)/bin/%)

# The tests' packages take over a gigabyte, so they are left out where no goal needs them.
GOALS = $(or $(filter-out deps,$(MAKECMDGOALS)),test)
deps:
	@scripts/deps install build $(filter demo deb,$(GOALS)) \
		$(if $(filter-out all static demo install deb,$(GOALS)),test)

# In "make -j deps demo", nothing is compiled until the packages are there. The folders that
# "sudo make install" fills are made now, so that their owner can still replace or remove its files.
$(BUILD)/deps-checked: scripts/deps | $(filter deps,$(MAKECMDGOALS))
	@CC="$(CC) $(CPPFLAGS)" PKG_CONFIG="$(PKG_CONFIG)" scripts/deps check
	@mkdir -p $(BUILD)/man $(BUILD)/completions && touch $@

# Named here, so that make does not take them for intermediate files to skip or delete.
$(call objects_of,$(SOURCES)):

$(BUILD)/obj/%.o: %.c | $(BUILD)/deps-checked
	@mkdir -p $(@D)
	$(COMPILE) $(if $(filter $@,$(LIBUNWIND_OBJECT)),-MD,-MMD) -MP -c $< -o $@

# The assembler's .incbin reads these, which the compiler's list of dependencies leaves out.
$(BUILD)/obj/flamegraph/svg/assets.o $(BUILD)/obj/flamegraph/html/script.o: $(wildcard flamegraph/web/*/*)

# The library for --heap runs inside other programs, so it takes no sanitizer. Its hooks must end in
# jumps, which takes -O2, and prec carries it.
PRELOAD = record/samplers/heap/preload
$(BUILD)/obj/$(PRELOAD).so: $(wildcard $(PRELOAD)/*) $(dir $(PRELOAD))shared.h | $(BUILD)/deps-checked
	@mkdir -p $(@D)
	$(CC) $(LANGUAGE) $(WARNINGS) $(CPPFLAGS) $(filter-out -fsanitize% --coverage,$(CFLAGS) $(LDFLAGS)) \
		-O2 -fPIC -fno-plt -fno-builtin-malloc -fno-builtin-free -fvisibility=hidden -ftls-model=initial-exec -shared -s \
		-Wl,--as-needed,-z,now $(filter %.c,$^) -pthread -ldl -o $@
$(BUILD)/obj/record/samplers/heap/library.o: $(BUILD)/obj/$(PRELOAD).so
$(BUILD)/obj/record/samplers/heap/library.o: private COMPILE += -fno-lto -Wa,-I$(@D)

$(BUILD)/obj/%.a: $$(call objects_of,$$(filter-out $$*/main.c $$*/static/main.c,$$(call sources_in,$$*)))
	@mkdir -p $(@D) && rm -f $@
	$(AR) rcs $@ $^

$(FOLDER_TOOLS:%=$(BUILD)/bin/%): $(BUILD)/bin/%: \
		$(BUILD)/obj/$$(FOLDER_$$*)/main.o $(BUILD)/obj/$$(FOLDER_$$*).a $(BUILD)/obj/lib.a
	@mkdir -p $(@D)
	$(LINK) $^ $(LIBS) -o $@

$(FILTERS:%=$(BUILD)/bin/%): $(BUILD)/bin/%: $(BUILD)/obj/filters/%.o $(BUILD)/obj/lib.a
	@mkdir -p $(@D)
	$(LINK) $^ $(LIBS) -o $@

$(SCRIPT_TOOLS:%=$(BUILD)/bin/%): $(BUILD)/bin/%: $$*/$$* lib/script.sh
	@mkdir -p $(@D) && rm -f $@
	sed -e '/^source .*script.sh"$$/{r lib/script.sh' -e 'd}' $< > $@ && chmod 755 $@

$(UNIT_TESTS): $(BUILD)/tests/unit/%: \
		$(BUILD)/obj/tests/unit/%.o $(BUILD)/obj/$$(call top_folder,$$*).a $(BUILD)/obj/lib.a
	@mkdir -p $(@D)
	$(LINK) $^ $(shell $(PKG_CONFIG) --libs cmocka) $(LIBS) -o $@

$(FUZZERS): $(BUILD)/fuzzers/%: \
		$(BUILD)/obj/tests/fuzz/%.o $(BUILD)/obj/tests/fuzz/driver.o $(BUILD)/obj/$$(*D).a $(BUILD)/obj/lib.a
	@mkdir -p $(@D)
	$(LINK) $^ $(LIBS) -o $@

$(BUILD)/fuzzers/record/live: LIBS += -Wl,--wrap=procfs_read,--wrap=procfs_status
$(BUILD)/fuzzers/record/go: LIBS += -Wl,--wrap=procfs_read_memory
$(BUILD)/fuzzers/record/heap: LIBS += -Wl,--wrap=heap_channel_open,--wrap=heap_library_install

$(HELPERS): $(BUILD)/%: $(BUILD)/obj/%.o $(BUILD)/obj/record.a $(BUILD)/obj/lib.a
	@mkdir -p $(@D)
	$(LINK) $^ $(LIBS) -o $@

static: $(STATIC)/prec

$(STATIC)/deps-checked: scripts/deps | $(filter deps,$(MAKECMDGOALS))
	@CC="$(CC) $(CPPFLAGS)" scripts/deps check static
	@mkdir -p $(@D) && touch $@

$(STATIC)/obj/%.o: %.c | $(STATIC)/deps-checked
	@mkdir -p $(@D)
	$(CC) $(LANGUAGE) $(WARNINGS) -DSTATIC_RECORDER -DWITHOUT_XXHASH -ffunction-sections -fdata-sections \
		$(CPPFLAGS) $(STATIC_CFLAGS) -MMD -MP -c $< -o $@

$(STATIC)/prec: $(STATIC_SOURCES:%.c=$(STATIC)/obj/%.o)
	$(CC) $(STATIC_CFLAGS) -static -s -pthread -Wl,--gc-sections $(LDFLAGS) $^ $(STATIC_LIBS) $(LDLIBS) -o $@

# A line "; include FILE" stands for text that several manual pages share.
$(BUILD)/man/%: $$(filter $$(addsuffix /$$*.scd,$(FOLDERS)),$(MANUAL_SOURCES)) \
		$(wildcard lib/tool/manual/*.scd) | $(BUILD)/deps-checked
	@command -v scdoc >/dev/null || { echo "The manual pages need the package scdoc: run make deps all" >&2; exit 1; }
	@mkdir -p $(@D) && rm -f $@
	awk '/^; include / { while ((getline line <$$3) > 0) print line; next } 1' $< | scdoc > $@

demo: all
	@scripts/demo $(BUILD) flame.svg

test-programs: $(if $(THREADS_ONLY),$(THREADED_TOOLS:%=$(BUILD)/bin/%), \
		all static $(UNIT_TESTS) $(HELPERS) $(FUZZERS) $(MANUALS) $(COMPLETIONS))

test: test-programs
	@BUILD=$(BUILD) STATIC=$(STATIC) SANITIZE=$(SANITIZE) UPDATE=$(UPDATE) tests/run \
		$(if $(THREADS_ONLY),live/threads,$(ONLY:%='%'))

fuzz:
	@$(MAKE) BUILD=$(BUILD)/fuzz SANITIZE=1 CC=clang CPPFLAGS=-DWITH_LIBFUZZER \
		CFLAGS='-O1 -g -fsanitize=fuzzer-no-link' LDFLAGS=-fsanitize=fuzzer run-fuzzers

run-fuzzers: $(FUZZERS)
	@BUILD=$(BUILD) FUZZERS="$^" scripts/fuzz $(ONLY:%='%')

cross-test: all $(HELPERS) $(MANUALS) $(COMPLETIONS)
	@BUILD=$(BUILD) UPDATE=$(UPDATE) tests/cross/run $(ONLY:%='%')

bench: all $(HELPERS)
	@BUILD=$(BUILD) bench/run $(ONLY:%='%')

json_string = "$(subst ",\",$(subst \,\\,$(1)))"
compile_entry = {"directory": $(call json_string,$(CURDIR)), "file": "$(1)", \
	"command": $(call json_string,$(COMPILE) -c $(1))},
CHECK_SOURCES = $(foreach folder,tests/unit tests/fuzz tests/tools bench,$(call sources_in,$(folder)))

compile_commands.json: | $(BUILD)/deps-checked
	$(file >$(BUILD)/$@)$(foreach source,$(sort $(SOURCES) $(CHECK_SOURCES)), \
		$(file >>$(BUILD)/$@,$(call compile_entry,$(source))))
	@sed '1s/^/[/; $$s/,$$/]/' $(BUILD)/$@ > $@

lint format:
	@LANGUAGE_FLAGS="$(LANGUAGE)" WARNING_FLAGS="$(WARNINGS)" scripts/lint $@ $(ONLY)

$(BUILD)/completions/%: completions/% Makefile filters
	@mkdir -p $(@D) && rm -f $@
	sed 's/@TOOLS@/$(sort $(TOOLS))/' $< > $@

install: all $(MANUALS) $(COMPLETIONS)
	install -d "$(DESTDIR)$(BINDIR)" "$(DESTDIR)$(MANDIR)/man1"
	install -m 755 $(TOOLS:%=$(BUILD)/bin/%) "$(DESTDIR)$(BINDIR)"
	install -m 644 $(MANUALS) "$(DESTDIR)$(MANDIR)/man1"
	for file in $(DOCS); do install -D -m 644 $$file "$(DESTDIR)$(DOCDIR)/$$file" || exit; done
	install -D -m 644 $(BUILD)/completions/_pflame "$(DESTDIR)$(ZSHDIR)/_pflame"
	install -D -m 644 $(BUILD)/completions/pflame.bash "$(DESTDIR)$(BASHDIR)/pflame"
	for tool in $(filter-out pflame,$(TOOLS)); do ln -sf pflame "$(DESTDIR)$(BASHDIR)/$$tool" || exit; done

uninstall:
	rm -f $(TOOLS:%="$(DESTDIR)$(BINDIR)/%") $(TOOLS:%="$(DESTDIR)$(BASHDIR)/%") "$(DESTDIR)$(ZSHDIR)/_pflame"
	rm -f $(MANUALS:$(BUILD)/man/%="$(DESTDIR)$(MANDIR)/man1/%")
	rm -f $(DOCS:%="$(DESTDIR)$(DOCDIR)/%")
	rmdir "$(DESTDIR)$(DOCDIR)/docs/internals" "$(DESTDIR)$(DOCDIR)/docs" "$(DESTDIR)$(DOCDIR)" 2>/dev/null || true

dist:
	@mkdir -p $(BUILD) && BUILD=$(BUILD) scripts/dist archive

deb: all $(MANUALS)
	+@BUILD=$(BUILD) scripts/dist deb

clean:
	rm -rf $(BUILD)

-include $(wildcard $(foreach depth,* */* */*/* */*/*/* */*/*/*/*,$(BUILD)/obj/$(depth)/*.d $(STATIC)/obj/$(depth)/*.d))
