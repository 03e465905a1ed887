#include "record/runtimes/jit/stepping.h"

#include "lib/base/clock.h"
#include "lib/elf/elf_view.h"
#include "record/runtimes/jit/frames.h"

/* Code that nothing dates may be replaced, so what it showed is believed for only this long. */
#define GUESS_LIFE_NS NS_PER_S
/* A function's start is not searched for further back. */
#define FUNCTION_HEAD_MAX 4096

struct query {
	struct stepping *stepping;
	struct jit_process *process;
	uint64_t addr;
	bool is_return_addr;
	struct jit_found found;
	char memory[FUNCTION_HEAD_MAX + FRAME_CODE_AFTER];
};

void stepping_deinit(struct stepping *stepping)
{
	intmap_deinit(&stepping->frameless_sites);
}

static const struct site *add_site(const struct query *query, struct rule rule)
{
	return sites_add_own(query->stepping->sites,
			     (struct site){ .module = query->stepping->anonymous,
					    .addr = query->addr - query->is_return_addr,
					    .rule = rule });
}

static const struct site *site_for_words(const struct query *query, int words)
{
	struct stepping *stepping = query->stepping;
	struct sites *sites = stepping->sites;

	if (words == FRAME_IS_SET_UP)
		return sites_get(sites, stepping->anonymous, query->addr, query->is_return_addr);

	uint64_t key = query->addr << 8 | (uint64_t)words << 1 | query->is_return_addr;
	const struct site *site = sites_recall(sites, &stepping->frameless_sites, key);
	if (!site) {
		site = add_site(query, frames_rule_for_words(sites->arch, words, &sites->arena));
		intmap_put(&stepping->frameless_sites, key, site->index);
	}
	return site;
}

/* V8 and HotSpot have functions that run in a frame which other code has set up. */
static bool starts_own_frames(const struct query *query)
{
	const struct jit_function *function = query->found.function;

	return function && query->process->engine == &jit_engine_unknown &&
	       query->addr - function->start <= FUNCTION_HEAD_MAX;
}

/* The code as it is now, a moment after the sample. */
static bool view_memory(struct query *query, struct code_view *view)
{
	const struct jit_files *files = &query->process->files;
	uint64_t addr = query->addr, in_page = addr % SMALLEST_PAGE_SIZE;
	size_t before =
		starts_own_frames(query) ? addr - query->found.function->start : FRAME_CODE_BEFORE;
	size_t after = FRAME_CODE_AFTER;

	view->start_is_known = starts_own_frames(query);
	if (!jit_files_read_memory(files, addr - before, query->memory, before + after)) {
		/* The pages beside it may not be mapped. */
		view->start_is_known &= before <= in_page;
		before = before < in_page ? before : in_page;
		after = after < SMALLEST_PAGE_SIZE - in_page ? after : SMALLEST_PAGE_SIZE - in_page;
		if (!jit_files_read_memory(files, addr - before, query->memory, before + after))
			return false;
	}
	view->before = (struct str){ query->memory, before };
	view->after = (struct str){ query->memory + before, after };
	return true;
}

static bool view_files(const struct query *query, struct code_view *view)
{
	const struct jit_found *found = &query->found;
	const struct jit_function *function = found->function;

	if (!function)
		return false;

	struct str code =
		jit_found_is_in_dump(found)
			? dump_code(&found->process->dump, function)
			: frames_known_code(query->stepping->sites->arch,
					    strtab_get(&found->table->names, function->name),
					    function->size);
	if (!code.len)
		return false;
	view->before = str_take(code, query->addr - function->start);
	view->after = str_skip(code, view->before.len);
	view->start_is_known = starts_own_frames(query);
	return true;
}

/* With a link register, only a sampled address can be outside its function's frame. */
static const struct site *guess_site_by_flow(struct query *query)
{
	struct sites *sites = query->stepping->sites;
	const struct jit_function *function = query->found.function;
	struct code_view view = { .before = STR(""),
				  .after = STR(""),
				  .addr = query->addr,
				  .is_generated = true,
				  .arena = &sites->arena };

	if (query->is_return_addr)
		return site_for_words(query, FRAME_IS_SET_UP);
	if (!view_memory(query, &view))
		view_files(query, &view);
	view.around = view.after;
	view.before.len = 0;
	view.start_is_known = function && query->addr == function->start;

	struct rule rule = sites->arch->guess_rule(&view);
	return rule.kind == RULE_FRAME_POINTER || rule.kind == RULE_NONE
		       ? site_for_words(query, FRAME_IS_SET_UP)
		       : add_site(query, rule);
}

static const struct site *guess_site(struct query *query)
{
	struct code_view view = { .is_return_addr = query->is_return_addr };
	const struct jit_function *function = query->found.function;

	if (arch_has_link_register(query->stepping->sites->arch))
		return guess_site_by_flow(query);
	if (view_memory(query, &view) || view_files(query, &view))
		return site_for_words(query,
				      frames_words_pushed(query->stepping->sites->arch, &view));
	return site_for_words(query,
			      function && query->addr == function->start ? 0 : FRAME_IS_SET_UP);
}

/* While a process runs, the record of the code that took this one's place may be in its buffer. */
static bool is_still_there(struct query *query)
{
	struct code_view now = { 0 }, dumped = { 0 };

	if (!view_memory(query, &now) || !view_files(query, &dumped))
		return true;

	size_t len = now.after.len < dumped.after.len ? now.after.len : dumped.after.len;
	return str_equal(str_take(now.after, len), str_take(dumped.after, len));
}

static const struct site *site_from_dump(struct query *query)
{
	const struct jit_function *function = query->found.function;
	struct sites *sites = query->stepping->sites;
	struct rule rule = { .kind = RULE_NONE };

	if (function->unwinding_offset && is_still_there(query))
		rule = frames_rule_from_table(
			sites->arch, dump_eh_frame(&query->found.process->dump, function),
			function->size, query->addr - query->is_return_addr - function->start,
			&sites->arena);
	return rule.kind == RULE_NONE ? guess_site(query) : add_site(query, rule);
}

const struct site *stepping_site(struct stepping *stepping, struct jit_process *process,
				 uint64_t time_ns, uint64_t addr, bool is_return_addr)
{
	struct intmap *cache = &process->guessed_sites;
	uint64_t key = addr << 1 | is_return_addr;
	struct query query;

	query.stepping = stepping;
	query.process = process;
	query.addr = addr;
	query.is_return_addr = is_return_addr;
	if (time_ns - process->guessed_ns > GUESS_LIFE_NS) {
		intmap_deinit(cache);
		process->guessed_ns = time_ns;
	}

	const struct site *site = sites_recall(stepping->sites, cache, key);
	if (site && !process->dump_path)
		return site;
	if (!site)
		jit_process_read_until(process, time_ns);
	query.found = jit_process_find(process, addr - is_return_addr, time_ns);

	bool is_dumped = query.found.function && jit_found_is_in_dump(&query.found);
	if (is_dumped) {
		cache = &query.found.process->ruled_sites;
		key = jit_found_key(&query.found, addr) | is_return_addr;
		site = sites_recall(stepping->sites, cache, key);
	}
	if (!site) {
		site = is_dumped ? site_from_dump(&query) : guess_site(&query);
		intmap_put(cache, key, site->index);
	}
	return site;
}
