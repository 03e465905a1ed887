/* What pannotate --asm reads: objdump's output, and the sample stream's remarks on binaries. */
#include "filters/pannotate/asm/layout.h"
#include "filters/pannotate/asm/objdump.h"
#include "filters/pannotate/asm/samples.h"
#include "tests/fuzz/fuzz.h"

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

const struct fuzz_entry fuzz_entries[] = {
	{ "objdump", "", read_objdump },
	{ "asm-samples", "", read_samples },
	{ 0 },
};
