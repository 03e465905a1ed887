/* The profiles that prec -i reads. */
#include <unistd.h>

#include "record/import/import.h"
#include "record/unwind/unwind.h"
#include "tests/fuzz/fuzz.h"
#include "tests/unit/scratch.h"

#define PROGRAM FUZZ_SYSROOT "/demo/demo-pg"
#define IMAGE "{root}/demo/demo"
#define OWN_SAMPLES IMAGE "/{dep}/" IMAGE
#define SPEC "CPU_CLK_UNHALTED.1000000.0.all.all.all"

static char sessions[] = "/tmp/pflame-sessions-XXXXXX";

static void convert(const char *path, const char *exe)
{
	struct settings settings = {
		.unwinder = &unwinder_rules,
		.symbols = { .inlined = true, .debug_search.sysroot = FUZZ_SYSROOT },
		.exe = exe,
	};
	struct error err = { "" };
	struct output out;

	fuzz_open_output(&out);
	fuzz_check(import_convert(&settings, path, &out, &err) == 0 || err.text[0]);
	output_discard(&out);
}

static void convert_saved(struct str input, const struct fuzz_entry *entry)
{
	convert(fuzz_file(input), strcmp(entry->name, "gmon") == 0 ? PROGRAM : NULL);
}

static void remove_sessions(void)
{
	scratch_remove(sessions);
}

/* The input is every file of two sessions, of which one has arcs. */
static void make_sessions(const char *input_path)
{
	static const char *const names[] = {
		"flat/" OWN_SAMPLES "/" SPEC,
		"flat/stats/sample_lost_no_mapping",
		"arcs/" OWN_SAMPLES "/{cg}/" IMAGE "/" SPEC,
		"arcs/" OWN_SAMPLES "/" SPEC,
	};

	fuzz_check(mkdtemp(sessions) && atexit(remove_sessions) == 0);
	for (size_t i = 0; i < ARRAY_LEN(names); i++) {
		char *path = scratch_path(sessions, names[i]);

		fuzz_check(symlink(input_path, path) == 0);
		free(path);
	}
}

static void convert_session(struct str input, const struct fuzz_entry *entry)
{
	static bool has_sessions;
	const char *input_path = fuzz_file(input);

	if (!has_sessions)
		make_sessions(input_path);
	has_sessions = true;

	char *path = xasprintf("%s/%s", sessions, fuzz_choices(input) & 1 ? "arcs" : "flat");
	convert(path, NULL);
	free(path);
}

const struct fuzz_entry fuzz_entries[] = {
	{ "perf-data",
	  "tests/fixtures/raw/*.data tests/fixtures/perf/*.data tests/fixtures/machines/*bare.tar.xz",
	  convert_saved },
	{ "operf", "tests/fixtures/oprofile/*/operf.data", convert_saved },
	{ "gmon", "tests/fixtures/gprof/gmon.out tests/fixtures/oprofile/*/*gmon.out",
	  convert_saved },
	{ "gperftools", "tests/fixtures/gperftools/*.prof", convert_saved },
	{ "heap-text", "tests/fixtures/heap/*.heap", convert_saved },
	{ "oprofile-table", "", convert_session },
	{ 0 },
};
