/* The profiles that prec -i reads. */
#include "record/saved/saved.h"
#include "record/saved/oprofile_table.h"
#include "record/unwind/unwind.h"
#include "tests/fuzz/fuzz.h"

#define PROGRAM FUZZ_SYSROOT "/demo/demo-pg"

static void convert_saved(struct str input, const struct fuzz_entry *entry)
{
	struct settings settings = {
		.unwinder = &unwinder_rules,
		.symbols = { .inlined = true, .debug_search.sysroot = FUZZ_SYSROOT },
		.exe = strcmp(entry->name, "gmon") == 0 ? PROGRAM : NULL,
	};
	struct error err = { "" };
	struct output out;

	fuzz_open_output(&out);
	fuzz_check(saved_convert(&settings, fuzz_file(input), &out, &err) == 0 || err.text[0]);
	output_discard(&out);
}

static void read_oprofile_table(struct str input, const struct fuzz_entry *entry)
{
	struct oprofile_table table;
	struct error err = { "" };
	uint64_t total = 0;

	fuzz_check(oprofile_table_read(&table, fuzz_file(input), &total, &err) == 0 || err.text[0]);
	oprofile_table_deinit(&table);
}

const struct fuzz_entry fuzz_entries[] = {
	{ "perf-data", "tests/fixtures/raw/*.data tests/fixtures/machines/*bare.tar.xz",
	  convert_saved },
	{ "operf", "tests/fixtures/oprofile/*/operf.data", convert_saved },
	{ "gmon", "tests/fixtures/gprof/gmon.out tests/fixtures/oprofile/*/*gmon.out",
	  convert_saved },
	{ "gperftools", "tests/fixtures/gperftools/*.prof", convert_saved },
	{ "oprofile-table", "", read_oprofile_table },
	{ 0 },
};
