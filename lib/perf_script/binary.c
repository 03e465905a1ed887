#include "lib/perf_script/binary.h"

#include <errno.h>
#include <unistd.h>

#include "lib/base/diag.h"
#include "lib/base/strtab.h"
#include "lib/elf/elf_view.h"
#include "lib/names/demangle/worker.h"
#include "lib/names/symbol.h"
#include "lib/symbols/elf_symbols.h"

/* Loading moves code by a multiple of this. */
#define NO_FUNCTION UINT32_MAX

struct function {
	uint64_t start, end;
	uint32_t namesake; /* the next function with its name */
};

struct binary {
	const char *path;
	Elf *elf;
	struct symbolizer_options options;
	struct symbolizer *symbolizer;
	bool has_warned;

	/* Every name of every function, since perf may have chosen any alias. */
	struct strtab names;
	VEC(uint32_t) first_named;
	VEC(struct function) functions;
	struct buf text;
};

static struct str without_version(struct str symbol)
{
	return str_split(&symbol, '@');
}

static void add_function(struct binary *binary, struct str name, const struct range *range)
{
	uint32_t id = strtab_intern(&binary->names, name);

	if (id == binary->first_named.count)
		vec_push(&binary->first_named, NO_FUNCTION);
	vec_push(&binary->functions,
		 (struct function){ range->start, range->end, binary->first_named.items[id] });
	binary->first_named.items[id] = (uint32_t)binary->functions.count - 1;
}

static struct str name_at(const struct symtab *symtab, const struct range *range)
{
	return without_version(str_from(symtab->symbols.items[range->item].name));
}

/* Under its symbol, and under the name that perf prints: demangled, and with no parameters. */
static void index_functions(struct binary *binary, Elf *elf)
{
	struct worker worker = { .demangle = demangle_any };
	struct symtab symtab = { 0 };
	struct error err;

	elf_symbols_add(&symtab, elf);
	vec_foreach (range, &symtab.ranges) {
		if (is_cxx_or_rust(name_at(&symtab, range)))
			strtab_intern(&worker.symbols, name_at(&symtab, range));
	}
	if (worker_run(&worker, &err) < 0)
		diag_die("%s", err.text);
	vec_foreach (range, &symtab.ranges) {
		uint32_t id = strtab_find(&worker.symbols, name_at(&symtab, range));

		add_function(binary, name_at(&symtab, range), range);
		if (id != STRTAB_NONE && worker.names.items[id].len)
			add_function(binary, worker.names.items[id], range);
	}
	worker_deinit(&worker);
	symtab_deinit(&symtab);
}

static Elf *open_elf(const char *path)
{
	int fd = open_regular_file(path);
	const char *problem = fd >= 0                              ? "not an ELF file"
			      : errno == ENOENT || errno == EACCES ? strerror(errno)
								   : "not a regular file";
	Elf *elf = fd >= 0 ? elf_file_from_fd(fd) : NULL;

	if (fd >= 0)
		close(fd);
	if (!elf)
		diag_warn("%s: %s; --inline leaves its frames as perf named them", path, problem);
	return elf;
}

struct binary *binary_open(const char *path, bool with_lines)
{
	Elf *elf = open_elf(path);

	if (!elf)
		return NULL;

	struct binary *binary = xcalloc(1, sizeof(*binary));
	binary->path = path;
	binary->elf = elf;
	binary->options = (struct symbolizer_options){ .inlined = true, .lines = with_lines };
	index_functions(binary, elf);

	struct debug_file debug = debug_file_open(elf, path, &binary->options.debug_search);
	if (debug.elf)
		index_functions(binary, debug.elf);
	debug_file_close(&debug);
	binary->symbolizer = symbolizer_create(elf, path, &binary->options);
	return binary;
}

void binary_close(struct binary *binary)
{
	if (!binary)
		return;
	if (!binary->has_warned && symbolizer_dwarf_problem(binary->symbolizer))
		diag_warn("%s: %s", binary->path, symbolizer_dwarf_problem(binary->symbolizer));
	symbolizer_destroy(binary->symbolizer);
	elf_end(binary->elf);
	strtab_deinit(&binary->names);
	vec_deinit(&binary->first_named);
	vec_deinit(&binary->functions);
	buf_deinit(&binary->text);
	free(binary);
}

/* Where a frame could be, under each meaning that its address may have. */
struct search {
	const struct printed_frame *frame;
	uint64_t address, start; /* of the last place that fits, and of its function */
	bool is_found, is_ambiguous;
};

static void try_place(struct search *search, const struct function *function, uint64_t address)
{
	if (address < function->start || address >= function->end ||
	    (search->frame->has_offset && address - function->start != search->frame->offset))
		return;
	search->is_ambiguous |= search->is_found && address != search->address;
	search->is_found = true;
	search->address = address;
	search->start = function->start;
}

/* Of a run-time address, only the place within a page is known. */
static void try_loaded_place(struct search *search, const struct function *function)
{
	const struct printed_frame *frame = search->frame;
	uint64_t in_page = (frame->address - function->start) % SMALLEST_PAGE_SIZE;

	if (!frame->has_offset) {
		try_place(search, function, function->start + in_page);
		try_place(search, function, function->start + in_page + SMALLEST_PAGE_SIZE);
	} else if (frame->offset % SMALLEST_PAGE_SIZE == in_page) {
		try_place(search, function, function->start + frame->offset);
	}
}

static uint32_t first_named(struct binary *binary, struct str symbol)
{
	uint32_t id = strtab_find(&binary->names, without_version(symbol));

	if (id == STRTAB_NONE) {
		binary->text.len = 0;
		symbol_add_without_parameters(&binary->text, without_version(symbol));
		id = strtab_find(&binary->names, buf_str(&binary->text));
	}
	return id == STRTAB_NONE ? NO_FUNCTION : binary->first_named.items[id];
}

/*
 * perf prints offsets into the file in call chains, and run-time addresses in flat samples and in
 * the chains of some versions. prec prints the ELF file's addresses. The symbol settles which.
 */
static struct search find_frame(struct binary *binary, const struct printed_frame *frame)
{
	struct search search = { .frame = frame };
	uint64_t offset_address, unused;
	bool may_be_offset = elf_file_address_of(binary->elf, frame->address, &offset_address);
	bool may_be_address = elf_file_offset_of(binary->elf, frame->address, &unused);
	GElf_Ehdr header;
	bool is_movable = gelf_getehdr(binary->elf, &header) && header.e_type == ET_DYN;

	for (uint32_t at = first_named(binary, frame->symbol); at != NO_FUNCTION;
	     at = binary->functions.items[at].namesake) {
		const struct function *function = &binary->functions.items[at];

		if (may_be_offset)
			try_place(&search, function, offset_address);
		if (may_be_address)
			try_place(&search, function, frame->address);
		if (!may_be_offset && !may_be_address && is_movable)
			try_loaded_place(&search, function);
	}
	return search;
}

static void warn_once(struct binary *binary, const struct search *search)
{
	if (binary->has_warned)
		return;
	binary->has_warned = true;
	diag_warn(
		"%s: %.*s %s; --inline leaves such frames as perf named them", binary->path,
		STR_BRIEF(search->frame->symbol),
		search->is_ambiguous
			? "could be at several places without perf script -F +symoff"
			: "is not at its address, so the file may have changed since the recording");
}

const struct source_frames *binary_lookup(struct binary *binary, const struct printed_frame *frame,
					  bool is_caller)
{
	struct search search = find_frame(binary, frame);

	if (!search.is_found || search.is_ambiguous) {
		/* perf stretches _init, which has no size, over the PLT stubs that follow it. */
		if (!str_equal(frame->symbol, STR("_init")))
			warn_once(binary, &search);
		return NULL;
	}
	/*
	 * A frame-pointer chain has return addresses, which can lie in the next inlined function.
	 * DWARF chains and prec have stepped back a byte already, and no call is so short that
	 * another step leaves it.
	 */
	return symbolizer_lookup(binary->symbolizer,
				 search.address - (is_caller && search.address > search.start));
}
