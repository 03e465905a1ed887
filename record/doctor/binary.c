#include "record/doctor/binary.h"

#include "record/cfi/cfi.h"
#include "record/runtimes/runtimes.h"

/* Functions start at multiples of this, so such an address is seldom in the padding between. */
#define FUNCTION_ALIGNMENT UINT64_C(16)
#define PROBES_MAX 1024
#define DWARF_PROBES 32
#define SMALL_CODE_SIZE 1024
/* The C runtime's start-up files add this much code without tables, and this much with them. */
#define STARTUP_WITHOUT_TABLES 256
#define STARTUP_WITH_TABLES 48
#define PERCENT_WORTH_TELLING 10

/* Having the section proves nothing, as the start-up files bring one. So it asks for rules. */
static unsigned percent_without_tables(Elf *elf, const GElf_Ehdr *header, const GElf_Shdr *text,
				       const char *path, struct debug_search search)
{
	uint64_t stride =
		(text->sh_size / FUNCTION_ALIGNMENT / PROBES_MAX + 1) * FUNCTION_ALIGNMENT;
	uint64_t first = (text->sh_addr + FUNCTION_ALIGNMENT - 1) & -FUNCTION_ALIGNMENT;
	uint64_t with = 0, without = 0;
	struct arena arena = { 0 };
	struct cfi *cfi = cfi_create(elf, path, search, arch_for_machine(header->e_machine));

	for (uint64_t i = 0; i < text->sh_size / stride + (text->sh_size % stride != 0); i++) {
		if (cfi_rule(cfi, first + i * stride, &arena).kind == RULE_NONE)
			without += stride;
		else
			with += stride;
	}
	cfi_destroy(cfi);
	arena_deinit(&arena);
	if (header->e_entry ? with <= STARTUP_WITH_TABLES && without
			    : !with && without > STARTUP_WITHOUT_TABLES)
		return 100;
	if (without <= STARTUP_WITHOUT_TABLES)
		return 0;
	without -= STARTUP_WITHOUT_TABLES;

	unsigned percent = (unsigned)(100.0 * (double)without / (double)(with + without));
	return percent < PERCENT_WORTH_TELLING ? 0 : percent;
}

/* A quarter of the code will do, and anything in a program that is mostly start-up code. */
static bool has_lines_for_much(struct symbolizer *symbolizer, const GElf_Shdr *text)
{
	unsigned wanted = text->sh_size > SMALL_CODE_SIZE ? DWARF_PROBES / 4 : 1;

	for (uint64_t i = 0; i < DWARF_PROBES && wanted; i++) {
		uint64_t addr = text->sh_addr + text->sh_size / DWARF_PROBES * i;

		wanted -= symbolizer_lookup(symbolizer, addr)->frames.items->line > 0;
	}
	return !wanted;
}

static void examine_names(struct binary_facts *facts, Elf *elf, const GElf_Shdr *text,
			  const char *path, const struct symbolizer_options *options)
{
	struct debug_file debug_file = debug_file_open(elf, path, &options->debug_search);

	facts->has_dwarf = elf_file_has_dwarf(elf, "info") ||
			   (debug_file.elf && elf_file_has_dwarf(debug_file.elf, "info"));
	/* perf's cache has a copy of every program that it has sampled. */
	if (debug_file.elf && !elf_file_has_dwarf(elf, "info"))
		facts->debug_path = xstrdup(debug_file.path);
	debug_file_close(&debug_file);

	struct symbolizer *symbolizer = symbolizer_create(elf, path, options);
	facts->uses_go_table = symbolizer_uses_go_table(symbolizer);
	facts->has_symbols = facts->uses_go_table || !symbolizer_is_stripped(symbolizer);
	facts->has_lines = options->lines && has_lines_for_much(symbolizer, text);
	if (symbolizer_dwarf_problem(symbolizer))
		facts->dwarf_problem = xstrdup(symbolizer_dwarf_problem(symbolizer));
	symbolizer_destroy(symbolizer);
}

static bool has_rules_of_a_runtime(Elf *elf, const char *path, const struct arch *arch)
{
	struct module module = {
		.kind = MODULE_FILE, .path = (char *)path, .elf = elf, .arch = arch
	};

	for (const struct runtime *const *runtime = runtime_list; *runtime; runtime++) {
		if ((*runtime)->inspect_module)
			(*runtime)->inspect_module(&module);
	}
	free(module.runtime_table);
	return module.runtime;
}

struct binary_facts binary_examine(const char *path, const struct symbolizer_options *options,
				   bool tries_dwarf)
{
	/* It fetches nothing, as that would change the cache. */
	struct symbolizer_options own = { .inlined = tries_dwarf,
					  .lines = tries_dwarf,
					  .debug_search = options->debug_search };
	/* Reading rules spoils a handle for names. */
	Elf *for_names = elf_file_open(path), *for_rules = elf_file_open(path);
	struct binary_facts facts = { 0 };
	struct elf_section text;
	GElf_Ehdr header;

	own.debug_search.use_debuginfod = false;
	if (for_names && for_rules && gelf_getehdr(for_rules, &header)) {
		facts.has_text = elf_file_find_section(for_names, ".text", &text);
		if (!facts.has_text)
			text.header = (GElf_Shdr){ 0 };
		examine_names(&facts, for_names, &text.header, path, &own);
		facts.can_be_unwound = arch_for_machine(header.e_machine) != NULL;
		facts.needs_no_tables = facts.can_be_unwound &&
					arch_has_link_register(arch_for_machine(header.e_machine));
		if (facts.can_be_unwound && !facts.needs_no_tables &&
		    !has_rules_of_a_runtime(for_rules, path, arch_for_machine(header.e_machine)))
			facts.percent_without_tables = percent_without_tables(
				for_rules, &header, &text.header, path, own.debug_search);
	}
	elf_end(for_names);
	elf_end(for_rules);
	return facts;
}

void binary_facts_deinit(struct binary_facts *facts)
{
	free(facts->debug_path);
	free(facts->dwarf_problem);
}
