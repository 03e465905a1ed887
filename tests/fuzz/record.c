/* What prec reads: saved profiles, binaries, the names of generated code, and stacks. */
#include <fcntl.h>
#include <unistd.h>

#include "lib/cursor.h"
#include "lib/fd.h"
#include "lib/symbols/kallsyms.h"
#include "lib/symbols/symbolizer.h"
#include "record/jit/dump.h"
#include "record/jit/frames.h"
#include "record/jit/perf_map.h"
#include "record/procfs.h"
#include "record/saved/oprofile_name.h"
#include "record/saved/oprofile_table.h"
#include "record/saved/saved.h"
#include "record/unwind/cfi.h"
#include "record/unwind/exidx.h"
#include "record/unwind/frame_program.h"
#include "record/unwind/unwind.h"
#include "tests/fuzz/fuzz.h"

/* The paths in an input lead nowhere else. */
#define SYSROOT "tests/fixtures"
#define PROGRAM SYSROOT "/demo/demo-pg"
#define CODE 0x400000
#define CODE_SIZE 0x2000
#define STACK 0x7000000

static void convert_saved(struct str input, const struct fuzz_entry *entry)
{
	struct settings settings = {
		.unwinder = &unwinder_rules,
		.symbols = { .inlined = true, .debug_search.sysroot = SYSROOT },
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

/* The formats that have a line for each thing. */
static void read_lines(struct str input, const struct fuzz_entry *entry)
{
	struct perf_map map = { .fd = -1 };
	struct symtab symbols = { 0 };

	kallsyms_add(&symbols, input);
	kallsyms_address(input, "_text");
	symtab_deinit(&symbols);

	perf_map_use(&map, open(fuzz_file(input), O_RDONLY));
	while (!perf_map_read(&map, 1, 1 + fuzz_choices(input) % 4096))
		continue;
	perf_map_finish(&map, 2);
	vec_foreach (function, &map.table.functions)
		fuzz_check(jit_table_find(&map.table, function->start, JIT_TIME_LAST));
	perf_map_deinit(&map);

	while (input.len) {
		struct str line = str_split(&input, '\n');

		oprofile_name_parse(line, &(struct oprofile_name){ 0 });
		procfs_parse_executable_map(line, &(struct map_event){ 0 });
	}
}

static void read_jitdump(struct str input, const struct fuzz_entry *entry)
{
	struct dump dump = { .fd = open(fuzz_file(input), O_RDONLY) };
	struct arena arena = { 0 };
	struct str file;

	while (!dump_read(&dump, 1, 1024))
		continue;
	vec_foreach (function, &dump.table.functions) {
		uint64_t offset = fuzz_choices(input) % function->size;

		dump_code(&dump, function);
		dump_line(&dump, function, offset, &file);
		frames_rule_from_table(&arch_x86_64, dump_eh_frame(&dump, function), function->size,
				       offset, &arena);
	}
	arena_deinit(&arena);
	dump_deinit(&dump);
}

static void read_binary(struct str input, const struct fuzz_entry *entry)
{
	struct symbolizer_options options = { true, true, { .sysroot = SYSROOT } };
	const char *path = fuzz_file(input);
	Elf *naming_elf = elf_file_open(path), *elf = elf_file_open(path);
	struct arena arena = { 0 };

	if (elf && naming_elf) {
		struct symbolizer *symbolizer = symbolizer_create(naming_elf, path, &options);
		struct cfi *cfi = cfi_create(elf, path, options.debug_search, &arch_x86_64);

		elf_file_build_id(elf);
		for (uint64_t addr = 0x1000; addr < 0x1400; addr += 24) {
			fuzz_check(symbolizer_lookup(symbolizer, addr)->frames.count);
			cfi_rule(cfi, addr, &arena);
			elf_file_bytes_at(elf, addr);
		}
		cfi_destroy(cfi);
		symbolizer_destroy(symbolizer);
	}
	arena_deinit(&arena);
	elf_end(elf);
	elf_end(naming_elf);
}

/* Most words are made to point into the code or the stack, or every walk would end at once. */
static uint64_t take_word(struct cursor *cur)
{
	uint16_t bits = cursor_u16(cur);

	if (bits >= 0xfff0)
		return cursor_u64(cur);
	return bits & 1 ? CODE + (bits >> 1) % (2 * CODE_SIZE) : STACK + (bits >> 1) % 2048 * 2;
}

static void unwind(struct str input, const struct fuzz_entry *entry)
{
	static const struct debug_search search = { .sysroot = SYSROOT };
	static const struct origin origin;
	static struct sites sites = { .arch = &arch_x86_64,
				      .debug_search = &search,
				      .origin = &origin };
	static struct modules modules;
	static struct address_space space;

	if (!modules.all.count) {
		modules_init(&modules);
		address_space_map(
			&space,
			(struct mapping){
				CODE, CODE + CODE_SIZE, CODE,
				modules_get(&modules,
					    &(struct map_event){ .path = STR("/demo/demo-pg") }) });
		address_space_map(&space, (struct mapping){ CODE + CODE_SIZE, CODE + 2 * CODE_SIZE,
							    0, modules.anonymous });
	}

	struct unwind_context context = { &unwinder_rules, NULL, &sites };
	struct cursor cur = { .rest = input };
	struct sample_event sample = { .window = cursor_u16(&cur) };
	VEC(uint64_t) words = { 0 };
	site_list frames = { 0 };

	for (unsigned reg = 0; reg < sites.arch->reg_count; reg++)
		registers_set(&sample.regs, reg, take_word(&cur));
	registers_set(&sample.regs, sites.arch->sp_reg, STACK);
	while (cur.rest.len && !cur.failed)
		vec_push(&words, take_word(&cur));
	sample.stack = (struct str){ words.count ? (const char *)words.items : "",
				     words.count * sizeof(uint64_t) };
	fuzz_check(unwind_stack(&context, &space, &sample, &frames).end < STACK_END_COUNT);
	/* Each step takes a word at least. */
	fuzz_check(frames.count <= words.count + 2);
	vec_deinit(&frames);
	vec_deinit(&words);
}

/* The same bytes as the code of each CPU with a link register, and as each kind of table. */
static void read_frames(struct str input, const struct fuzz_entry *entry)
{
	static const struct arch *const arches[] = { &arch_aarch64, &arch_arm, &arch_mips,
						     &arch_mips64 };
	struct cursor cur = { .rest = input };
	unsigned choice = cursor_u8(&cur);
	size_t at = cursor_u8(&cur) % (cur.rest.len + 1);
	const struct arch *arch = arches[choice % ARRAY_LEN(arches)];
	struct arena arena = { 0 };
	struct code_view code = { .before = str_take(cur.rest, at),
				  .after = str_skip(cur.rest, at),
				  .start_is_known = choice & 4,
				  .is_return_addr = choice & 8,
				  .around = cur.rest,
				  .at = at,
				  .form = choice >> 4 & (CODE_BIG_ENDIAN | CODE_THUMB),
				  .arena = &arena };
	struct frame_table table = { .bytes = cur.rest,
				     .header = choice & 4 ? code.after : STR(""),
				     .is_eh_frame = choice & 8,
				     .swap = choice & 16,
				     .address_size = arch->word_size };
	struct rule rules[] = { arch->guess_rule(&code), arch->signal_rule(&code),
				exidx_run(cur.rest, &arena),
				frame_program_rule(&table, arch, at, &arena) };

	for (size_t i = 0; i < ARRAY_LEN(rules); i++) {
		struct unwind_frame frame = { .arch = arch,
					      .site = &(struct site){ .rule = rules[i] },
					      .regs.known = UINT32_MAX,
					      .stack = { .bytes = cur.rest,
							 .is_32_bit = arch->word_size == 4,
							 .swap = table.swap } };

		fuzz_check(rules[i].cfa_reg < REGS_MAX);
		if (rules[i].kind > RULE_ROOT)
			unwinder_rules.step(NULL, &frame);
	}
	frame_table_deinit(&table);
	arena_deinit(&arena);
}

const struct fuzz_entry fuzz_entries[] = {
	{ "perf-data", "", convert_saved },
	{ "operf", "tests/fixtures/oprofile/*/operf.data", convert_saved },
	{ "gmon", "tests/fixtures/gprof/gmon.out tests/fixtures/oprofile/*/*gmon.out",
	  convert_saved },
	{ "gperftools", "tests/fixtures/gperftools/*.prof", convert_saved },
	{ "oprofile-table", "", read_oprofile_table },
	{ "lines", "tests/fixtures/oprofile/mixed/kallsyms.txt", read_lines },
	{ "jitdump", "", read_jitdump },
	{ "elf", "tests/fixtures/demo/demo tests/fixtures/demo/*.so", read_binary },
	{ "unwind", "", unwind },
	{ "frames", "", read_frames },
	{ 0 },
};
