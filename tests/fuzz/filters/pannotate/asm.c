/* What pannotate --asm reads: objdump's output, the sample stream, and the binaries in it. */
#include <fcntl.h>
#include <unistd.h>

#include "filters/pannotate/asm/excerpt.h"
#include "filters/pannotate/asm/functions.h"
#include "filters/pannotate/asm/layout.h"
#include "filters/pannotate/asm/objdump.h"
#include "filters/pannotate/asm/samples.h"
#include "tests/fuzz/fuzz.h"
#include "tests/unit/scratch.h"

static void check_code(struct code *code)
{
	vec_foreach (instruction, &code->list) {
		fuzz_check(instruction->address >= code->start && instruction->address < code->end);
		fuzz_check(instruction == code->list.items ||
			   instruction[-1].address < instruction->address);
		instruction->weight = instruction->address % 7 == 0;
	}

	struct code_layout layout = layout_code(code, 1);
	for (size_t i = 0; i < code->list.count; i++)
		fuzz_check(layout.rows[i].is_shown || !code->list.items[i].weight);
	free(layout.rows);
}

static void read_objdump(struct str input, const struct fuzz_entry *entry)
{
	struct code wide = { .end = UINT64_MAX }, narrow = { .start = 0x1000, .end = 0x1100 };
	struct code *pieces[] = { &wide, &narrow };
	size_t count =
		objdump_parse(input, &(code_list){ .items = pieces, .count = ARRAY_LEN(pieces) });

	fuzz_check(count == wide.list.count + narrow.list.count);
	for (size_t i = 0; i < ARRAY_LEN(pieces); i++) {
		check_code(pieces[i]);
		code_deinit(pieces[i]);
	}
}

static void read_samples(struct str input, const struct fuzz_entry *entry)
{
	struct fold_settings settings = { 0 };
	struct error err = { "" };
	struct samples samples;
	uint64_t weight = 0;

	if (samples_read(&samples, (char *[]){ fuzz_file(input), NULL }, &settings, &err) < 0) {
		fuzz_check(err.text[0]);
	} else {
		vec_foreach (module, &samples.modules) {
			vec_foreach (site, &module->sites)
				weight += site->weight;
		}
		fuzz_check(weight <= samples.overview.sum.whole);
	}
	samples_deinit(&samples);
}

static char sysroot[] = "/tmp/pflame-sysroot-XXXXXX";

static void remove_sysroot(void)
{
	scratch_remove(sysroot);
}

static void place_binary(struct str bytes)
{
	static int fd = -1;

	if (fd < 0) {
		fuzz_check(mkdtemp(sysroot) && atexit(remove_sysroot) == 0);

		char *path = scratch_path(sysroot, "app");
		fd = open(path, O_WRONLY | O_CREAT, S_IRUSR | S_IWUSR);
		free(path);
	}
	fuzz_check(pwrite(fd, bytes.ptr, bytes.len, 0) == (ssize_t)bytes.len &&
		   ftruncate(fd, (off_t)bytes.len) == 0);
}

/* All but running objdump. */
static void cut_out_functions(struct samples *samples)
{
	struct debug_search search = { .sysroot = sysroot };
	struct pattern_set patterns = { 0 };
	struct functions functions;

	functions_init(&functions, samples, &patterns, 4, &search);
	vec_foreach (function, &functions.list) {
		struct code *piece = &function->code;
		struct error err = { "" };
		struct buf bytes = { 0 };

		fuzz_check(function->why_not ||
			   excerpt_add(&bytes, functions.files[function->module].elf,
				       &(code_list){ .items = &piece, .count = 1 }, &err) == 0 ||
			   err.text[0]);
		buf_deinit(&bytes);
	}
	functions_deinit(&functions);
}

/* The input is a sample stream, a form feed, and the binary that the stream calls /app. */
static void read_binary(struct str input, const struct fuzz_entry *entry)
{
	struct fold_settings settings = { 0 };
	struct samples samples;
	struct error err;

	if (samples_read(&samples, (char *[]){ fuzz_file(str_split(&input, '\f')), NULL },
			 &settings, &err) == 0) {
		place_binary(input);
		cut_out_functions(&samples);
	}
	samples_deinit(&samples);
}

const struct fuzz_entry fuzz_entries[] = {
	{ "objdump", "", read_objdump },
	{ "asm-samples", "", read_samples },
	{ "asm-binary", "", read_binary },
	{ 0 },
};
