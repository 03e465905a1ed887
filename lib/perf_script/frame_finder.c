#include "lib/perf_script/frame_finder.h"

#include "lib/base/diag.h"
#include "lib/elf/elf_view.h"
#include "lib/names/demangle/worker.h"
#include "lib/names/symbol.h"
#include "lib/symbols/elf_symbols.h"

#define NO_FUNCTION UINT32_MAX

struct named_function {
	uint64_t start, end;
	uint32_t namesake; /* the next function with its name */
};

static struct str without_version(struct str symbol)
{
	return str_split(&symbol, '@');
}

static void add_function(struct frame_finder *finder, struct str name, const struct range *range)
{
	uint32_t id = strtab_intern(&finder->names, name);

	if (id == finder->first_named.count)
		vec_push(&finder->first_named, NO_FUNCTION);
	vec_push(&finder->functions, (struct named_function){ range->start, range->end,
							      finder->first_named.items[id] });
	finder->first_named.items[id] = (uint32_t)finder->functions.count - 1;
}

static struct str name_at(const struct symtab *symtab, const struct range *range)
{
	return without_version(str_from(symtab->symbols.items[range->item].name));
}

/* Under its symbol, and under the name that perf prints: demangled, and with no parameters. */
static void index_functions(struct frame_finder *finder, Elf *elf)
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

		add_function(finder, name_at(&symtab, range), range);
		if (id != STRTAB_NONE && worker.names.items[id].len)
			add_function(finder, worker.names.items[id], range);
	}
	worker_deinit(&worker);
	symtab_deinit(&symtab);
}

void frame_finder_init(struct frame_finder *finder, Elf *elf, const char *path,
		       const struct debug_search *search)
{
	struct debug_file debug = debug_file_open(elf, path, search);

	*finder = (struct frame_finder){ .elf = elf };
	index_functions(finder, elf);
	if (debug.elf)
		index_functions(finder, debug.elf);
	debug_file_close(&debug);
}

void frame_finder_deinit(struct frame_finder *finder)
{
	strtab_deinit(&finder->names);
	vec_deinit(&finder->first_named);
	vec_deinit(&finder->functions);
	buf_deinit(&finder->text);
}

static void try_place(struct frame_search *search, const struct named_function *function,
		      uint64_t address)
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
static void try_loaded_place(struct frame_search *search, const struct named_function *function)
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

static uint32_t first_named(struct frame_finder *finder, struct str symbol)
{
	uint32_t id = strtab_find(&finder->names, without_version(symbol));

	if (id == STRTAB_NONE) {
		finder->text.len = 0;
		symbol_add_without_parameters(&finder->text, without_version(symbol));
		id = strtab_find(&finder->names, buf_str(&finder->text));
	}
	return id == STRTAB_NONE ? NO_FUNCTION : finder->first_named.items[id];
}

/*
 * perf prints offsets into the file in call chains, and run-time addresses in flat samples and in
 * the chains of some versions. prec prints the ELF file's addresses. The symbol settles which.
 */
struct frame_search frame_finder_find(struct frame_finder *finder,
				      const struct printed_frame *frame)
{
	struct frame_search search = { .frame = frame };
	uint64_t offset_address, unused;
	bool may_be_offset = elf_file_address_of(finder->elf, frame->address, &offset_address);
	bool may_be_address = elf_file_offset_of(finder->elf, frame->address, &unused);
	GElf_Ehdr header;
	bool is_movable = gelf_getehdr(finder->elf, &header) && header.e_type == ET_DYN;

	search.has_name = first_named(finder, frame->symbol) != NO_FUNCTION;
	for (uint32_t at = first_named(finder, frame->symbol); at != NO_FUNCTION;
	     at = finder->functions.items[at].namesake) {
		const struct named_function *function = &finder->functions.items[at];

		if (may_be_offset)
			try_place(&search, function, offset_address);
		if (may_be_address)
			try_place(&search, function, frame->address);
		if (!may_be_offset && !may_be_address && is_movable)
			try_loaded_place(&search, function);
	}
	return search;
}
