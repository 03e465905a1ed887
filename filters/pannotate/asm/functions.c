#include "filters/pannotate/asm/functions.h"

#include <inttypes.h>

#include "lib/base/diag.h"
#include "lib/names/frame.h"

/* Where nothing gives a function's bounds, samples this near are taken to be in one. */
#define NEIGHBOUR_DISTANCE 256
/* More than any instruction has. */
#define TAIL_SIZE 32

struct placed_site {
	const struct site *site;
	uint64_t address;
};

struct module_weight {
	uint32_t module;
	uint64_t weight;
};

struct str functions_demangle(struct functions *functions, struct str symbol)
{
	struct str name = STR("");
	struct error err;

	if (has_mangled_prefix(symbol) &&
	    worker_ask(&functions->demangler, symbol, &name, &err) < 0)
		diag_die("%s", err.text);
	return name.len ? name : symbol;
}

static bool matches_name(struct functions *functions, uint32_t module, struct str symbol)
{
	struct frame_parts parts = { .module = str_basename(
					     functions->samples->modules.items[module].path),
				     .name = functions_demangle(functions, symbol) };

	functions->text.len = 0;
	frame_join(&functions->text, &parts);
	/* Under AddressSanitizer, regexec() reads on to a NUL. */
	buf_cstr(&functions->text);
	vec_foreach (pattern, &functions->patterns->patterns) {
		if (pattern_matches_frame(*pattern, buf_str(&functions->text)))
			return true;
	}
	return false;
}

static bool matches_site(struct functions *functions, uint32_t module, const struct site *site)
{
	if (!functions->patterns->patterns.count ||
	    matches_name(functions, module, site->frame.symbol))
		return true;
	for (struct str rest = site->inlined; rest.len;) {
		if (matches_name(functions, module, str_split(&rest, '\n')))
			return true;
	}
	return false;
}

static struct binary_file *open_file(struct functions *functions, uint32_t module)
{
	binary_file_open(&functions->files[module], functions->samples,
			 &functions->samples->modules.items[module], functions->search);
	return &functions->files[module];
}

/* bounds is NULL for a site that has no place in a file. */
static struct str name_of(struct functions *functions, uint32_t module, const struct site *site,
			  const struct symbol_match *bounds)
{
	struct str file = str_basename(functions->samples->modules.items[module].path);
	struct str symbol = bounds && bounds->name.len && !functions->samples->is_from_prec
				    ? bounds->name
				    : site->frame.symbol;
	struct buf *text = &functions->text;

	text->len = 0;
	if (symbol.len)
		buf_add(text, functions_demangle(functions, symbol));
	else if (bounds)
		frame_add_unnamed_function(text, file, bounds->start);
	else if (frame_is_bracketed(file) || !file.len)
		buf_add(text, file.len ? file : STR(UNKNOWN_NAME));
	else
		buf_printf(text, "[%.*s]", (int)file.len, file.ptr);
	return strtab_get(&functions->names, strtab_intern(&functions->names, buf_str(text)));
}

static struct function *add_hit(struct functions *functions, uint32_t module,
				struct placed_site placed, const struct symbol_match *bounds)
{
	const struct site *site = placed.site;
	struct buf *key = &functions->text;

	key->len = 0;
	buf_printf(key, "%" PRIu32 " %" PRIx64 " ", module, bounds ? bounds->start : UINT64_MAX);
	if (!bounds)
		buf_add(key, site->frame.symbol);

	uint32_t id = strtab_intern(&functions->keys, buf_str(key));
	if (id == functions->list.count) {
		struct function function = { name_of(functions, module, site, bounds),
					     .module = module };

		function.is_selected = matches_name(functions, module, function.name);
		vec_push(&functions->list, function);
	}

	struct function *function = &functions->list.items[id];
	function->weight += site->weight;
	function->is_selected = function->is_selected || matches_site(functions, module, site);
	vec_push(&function->hits, (struct hit){ placed.address, site->weight });
	if (bounds) {
		function->code.start = bounds->start;
		function->code.end = bounds->end;
	}
	return function;
}

static void add_unplaced(struct functions *functions, uint32_t module, const struct site *site)
{
	const struct binary_file *file = &functions->files[module];
	const struct printed_frame *frame = &site->frame;
	struct function *function = add_hit(
		functions, module,
		(struct placed_site){ site, frame->has_offset ? frame->offset : frame->address },
		NULL);

	function->has_offsets = frame->has_offset;
	function->why_not =
		!binary_file_is_usable(file) ? file->why_not
		: functions->samples->is_from_prec
			? "the file has no code at these addresses"
			: "the addresses have no known place in the file; run perf script --show-mmap-events";
}

static int compare_numbers(uint64_t a, uint64_t b)
{
	return (a > b) - (a < b);
}

static int compare_places(const void *left, const void *right)
{
	return compare_numbers(((const struct placed_site *)left)->address,
			       ((const struct placed_site *)right)->address);
}

static void add_module(struct functions *functions, uint32_t module)
{
	struct binary_file *file = open_file(functions, module);
	VEC(struct placed_site) places = { 0 };
	struct symbol_match bounds, run = { .name = STR("") };

	vec_foreach (site, &functions->samples->modules.items[module].sites) {
		struct placed_site placed = { .site = site };

		if (binary_file_is_usable(file) && binary_file_place(file, site, &placed.address))
			vec_push(&places, placed);
		else
			add_unplaced(functions, module, site);
	}
	vec_sort(&places, compare_places);
	vec_foreach (placed, &places) {
		if (binary_file_function(file, placed->address, &bounds)) {
			run.end = 0;
		} else {
			/* A sample's address is the only sure start of an instruction. */
			if (!run.end || placed->address > run.end + NEIGHBOUR_DISTANCE)
				run.start = placed->address;
			run.end = placed->address + TAIL_SIZE;
			bounds = run;
		}
		add_hit(functions, module, *placed, &bounds);
	}
	vec_deinit(&places);
}

static bool move_to_its_module(struct functions *functions, const struct site *site)
{
	struct samples *samples = functions->samples;

	for (uint32_t i = 0; site->frame.has_offset && i < samples->modules.count; i++) {
		if (samples->modules.items[i].has_frames &&
		    binary_file_is_usable(open_file(functions, i)) &&
		    binary_file_has_site(&functions->files[i], site)) {
			vec_push(&samples->modules.items[i].sites, *site);
			return true;
		}
	}
	return false;
}

static void find_missing_modules(struct functions *functions)
{
	vec_foreach (module, &functions->samples->modules) {
		size_t kept = 0;

		if (module->path.len)
			continue;
		vec_foreach (site, &module->sites) {
			if (!move_to_its_module(functions, site))
				module->sites.items[kept++] = *site;
		}
		module->sites.count = kept;
	}
}

static int compare_modules(const void *left, const void *right)
{
	const struct module_weight *a = left, *b = right;

	return compare_numbers(b->weight, a->weight) ?: compare_numbers(a->module, b->module);
}

static size_t count_heavier(const struct functions *functions, uint64_t weight)
{
	size_t count = 0;

	vec_foreach (function, &functions->list)
		count += function->is_selected && function->weight > weight;
	return count;
}

static void add_modules(struct functions *functions, uint32_t top)
{
	VEC(struct module_weight) order = { 0 };

	for (uint32_t i = 0; i < functions->samples->modules.count; i++) {
		struct module_weight entry = { .module = i };
		bool may_match = false;

		vec_foreach (site, &functions->samples->modules.items[i].sites) {
			entry.weight += site->weight;
			may_match = may_match || !site->frame.symbol.len ||
				    matches_site(functions, i, site);
		}
		if (may_match)
			vec_push(&order, entry);
	}
	vec_sort(&order, compare_modules);
	vec_foreach (entry, &order) {
		if (count_heavier(functions, entry->weight) < top)
			add_module(functions, entry->module);
		else
			functions->has_more = true;
	}
	vec_deinit(&order);
}

static int compare_functions(const void *left, const void *right)
{
	const struct function *a = left, *b = right;

	return (b->is_selected - a->is_selected) ?: compare_numbers(b->weight, a->weight) ?: str_compare(a->name, b->name) ?:
	       compare_numbers(a->module, b->module) ?: compare_numbers(a->code.start, b->code.start);
}

static int compare_hits(const void *left, const void *right)
{
	return compare_numbers(((const struct hit *)left)->address,
			       ((const struct hit *)right)->address);
}

static void merge_hits(struct function *function)
{
	struct hit *hits = function->hits.items;
	size_t last = 0;

	vec_sort(&function->hits, compare_hits);
	for (size_t i = 1; i < function->hits.count; i++) {
		if (hits[i].address == hits[last].address)
			hits[last].weight += hits[i].weight;
		else
			hits[++last] = hits[i];
	}
	function->hits.count = last + 1;
}

static void drop_last(struct functions *functions)
{
	vec_deinit(&vec_last(&functions->list).hits);
	code_deinit(&vec_last(&functions->list).code);
	functions->list.count--;
}

void functions_init(struct functions *functions, struct samples *samples,
		    const struct pattern_set *patterns, uint32_t top,
		    const struct debug_search *search)
{
	*functions = (struct functions){ .files = xcalloc(samples->modules.count,
							  sizeof(*functions->files)),
					 .samples = samples,
					 .patterns = patterns,
					 .search = search,
					 .demangler.demangle = demangle_any };
	find_missing_modules(functions);
	add_modules(functions, top);
	vec_sort(&functions->list, compare_functions);
	while (functions->list.count && !vec_last(&functions->list).is_selected)
		drop_last(functions);
	functions->has_more |= functions->list.count > top;
	while (functions->list.count > top)
		drop_last(functions);
	vec_foreach (function, &functions->list)
		merge_hits(function);
}

void functions_deinit(struct functions *functions)
{
	while (functions->list.count)
		drop_last(functions);
	vec_deinit(&functions->list);
	for (size_t i = 0; i < functions->samples->modules.count; i++)
		binary_file_close(&functions->files[i]);
	free(functions->files);
	worker_deinit(&functions->demangler);
	strtab_deinit(&functions->keys);
	strtab_deinit(&functions->names);
	buf_deinit(&functions->text);
}

/* A caller's address lies within its call, which is the leaf in a profile of the heap. */
static bool weigh_instructions(struct function *function)
{
	struct instruction *at = function->code.list.items, *end = at + function->code.list.count;
	bool are_at_starts = true;

	vec_foreach (hit, &function->hits) {
		while (at + 1 < end && at[1].address <= hit->address)
			at++;
		at->weight += hit->weight;
		are_at_starts &= at->address == hit->address;
	}
	return are_at_starts;
}

static int disassemble_module(struct functions *functions, uint32_t module, const char *program,
			      struct error *err)
{
	struct binary_file *file = &functions->files[module];
	code_list pieces = { 0 };

	vec_foreach (function, &functions->list) {
		if (function->module == module && !function->why_not)
			vec_push(&pieces, &function->code);
	}

	int status = pieces.count ? objdump_disassemble(program, file->elf, &pieces, err) : 0;
	vec_deinit(&pieces);
	if (status < 0)
		return error_set(err, "%s: %s", file->path, err->text);
	vec_foreach (function, &functions->list) {
		if (function->module != module || function->why_not)
			continue;
		if (!function->code.list.count)
			function->why_not = "the file has no code at these addresses";
		else if (!weigh_instructions(function) && file->state == BINARY_PLAUSIBLE &&
			 !functions->samples->is_from_prec)
			binary_file_refuse(file, "a sample is in the middle of an instruction");
	}
	vec_foreach (function, &functions->list) {
		if (function->module == module && file->state == BINARY_REFUSED)
			function->why_not = file->why_not;
	}
	return 0;
}

int functions_disassemble(struct functions *functions, const char *program, struct error *err)
{
	for (uint32_t module = 0; module < functions->samples->modules.count; module++) {
		if (binary_file_is_usable(&functions->files[module]) &&
		    disassemble_module(functions, module, program, err) < 0)
			return -1;
	}
	return 0;
}
