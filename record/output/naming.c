#include "record/output/naming.h"

#include <pthread.h>
#include <stdatomic.h>

#include "lib/names/frame.h"
#include "record/cfi/cfi.h"
#include "record/output/kernel_names.h"

struct naming {
	const struct settings *settings;
	const struct origin *origin;
	VEC(struct symbolizer *) symbolizers; /* by module */
	VEC(struct symbols_quality) closed;   /* the same */
	VEC(struct frame_table) eh_frames;    /* the same; zeroed until a site has no name */
	struct kernel_names *kernel;
	/* The last result for a function with no name. */
	struct source_frame unnamed;
	struct buf unnamed_text;
};

struct naming *naming_create(const struct settings *settings, const struct origin *origin)
{
	struct naming *naming = xcalloc(1, sizeof(*naming));

	naming->settings = settings;
	naming->origin = origin;
	return naming;
}

void naming_destroy(struct naming *naming)
{
	if (!naming)
		return;
	vec_foreach (symbolizer, &naming->symbolizers)
		symbolizer_destroy(*symbolizer);
	vec_deinit(&naming->symbolizers);
	vec_deinit(&naming->closed);
	vec_foreach (table, &naming->eh_frames)
		frame_table_deinit(table);
	vec_deinit(&naming->eh_frames);
	buf_deinit(&naming->unnamed_text);
	kernel_names_destroy(naming->kernel);
	free(naming);
}

static struct symbolizer *symbolizer_of(const struct naming *naming, const struct module *module)
{
	return module->index < naming->symbolizers.count ? naming->symbolizers.items[module->index]
							 : NULL;
}

const struct kernel_names *naming_kernel(const struct naming *naming)
{
	return naming->kernel;
}

struct symbols_quality naming_quality(const struct naming *naming, const struct module *module)
{
	const struct symbolizer *symbolizer = symbolizer_of(naming, module);

	if (symbolizer)
		return (struct symbols_quality){ symbolizer_is_stripped(symbolizer),
						 symbolizer_dwarf_problem(symbolizer) };
	return module->index < naming->closed.count ? naming->closed.items[module->index]
						    : (struct symbols_quality){ 0 };
}

void naming_close_module(struct naming *naming, const struct module *module)
{
	if (module->index < naming->eh_frames.count) {
		frame_table_deinit(&naming->eh_frames.items[module->index]);
		naming->eh_frames.items[module->index] = (struct frame_table){ 0 };
	}
	if (!symbolizer_of(naming, module))
		return;
	vec_extend(&naming->closed, (size_t)module->index + 1);
	naming->closed.items[module->index] = naming_quality(naming, module);
	symbolizer_destroy(symbolizer_of(naming, module));
	naming->symbolizers.items[module->index] = NULL;
}

static struct symbolizer *open_symbolizer(struct naming *naming, const struct module *module)
{
	vec_extend(&naming->symbolizers, (size_t)module->index + 1);

	struct symbolizer **symbolizer = &naming->symbolizers.items[module->index];
	if (!*symbolizer) {
		struct symbolizer_options options = naming->settings->symbols;

		options.debug_search.first = module->debug_path;
		*symbolizer =
			symbolizer_create(module->naming_elf, module_file_path(module), &options);
	}
	return *symbolizer;
}

/* NULL if the module has no names at all. *place gets the module to print. */
static const struct source_frames *look_up(struct naming *naming, const struct site *site,
					   const char **place)
{
	const struct module *module = site->module;

	*place = module->path;
	if (module_is_in_kernel(module)) {
		if (!naming->kernel)
			naming->kernel = kernel_names_create(naming->settings, naming->origin);
		return kernel_names_lookup(naming->kernel, site, place);
	}
	if (!module->naming_elf)
		return NULL;
	return symbolizer_lookup(open_symbolizer(naming, module), site->addr);
}

struct preparation {
	struct naming *naming;
	const site_list *sites;
	VEC(const struct module *) modules;
	atomic_size_t next;
};

/* Each module has a symbolizer of its own, so threads that take different ones share nothing. */
static void *prepare_modules(void *arg)
{
	struct preparation *work = arg;
	const char *place;

	for (size_t i; (i = work->next++) < work->modules.count;) {
		const struct module *module = work->modules.items[i];
		struct intmap seen = { 0 };

		if (!module_is_in_kernel(module) &&
		    !symbolizer_wait(open_symbolizer(work->naming, module), 0))
			continue;
		vec_foreach (site, work->sites) {
			if ((*site)->module == module &&
			    intmap_get(&seen, (*site)->index) == INTMAP_NONE) {
				intmap_put(&seen, (*site)->index, 0);
				look_up(work->naming, *site, &place);
			}
		}
		intmap_deinit(&seen);
	}
	return NULL;
}

static bool needs_loading(struct naming *naming, const struct module *module)
{
	return module->kind == MODULE_KERNEL ? !naming->kernel
					     : module->naming_elf && !symbolizer_of(naming, module);
}

/* A rough measure: the size of its file, or of one that takes as long as the kernel's list. */
static size_t loading_cost(const struct module *module)
{
	return module->kind == MODULE_KERNEL ? (size_t)1 << 20
					     : elf_file_bytes(module->naming_elf).len;
}

/* The slowest come first, so that the threads end together. */
static int compare_by_cost(const void *left, const void *right)
{
	size_t a = loading_cost(*(const struct module *const *)left);
	size_t b = loading_cost(*(const struct module *const *)right);

	return (a < b) - (a > b);
}

void naming_prepare(struct naming *naming, const site_list *sites)
{
	struct preparation work = { .naming = naming, .sites = sites };
	struct intmap listed = { 0 };
	pthread_t helper;

	vec_foreach (site, sites) {
		const struct module *module = (*site)->module;

		if (needs_loading(naming, module) &&
		    intmap_get(&listed, module->index) == INTMAP_NONE) {
			intmap_put(&listed, module->index, 0);
			vec_push(&work.modules, module);
			vec_extend(&naming->symbolizers, (size_t)module->index + 1);
		}
	}
	vec_sort(&work.modules, compare_by_cost);

	bool has_helper = work.modules.count > 1 &&
			  pthread_create(&helper, NULL, prepare_modules, &work) == 0;
	prepare_modules(&work);
	if (has_helper)
		pthread_join(helper, NULL);
	intmap_deinit(&listed);
	vec_deinit(&work.modules);
}

/* Stripping leaves .eh_frame, which has an entry for each function. */
static bool find_unnamed_function(struct naming *naming, const struct site *site, uint64_t *start)
{
	const struct module *module = site->module;
	struct frame_entry entry;

	if (module->kind != MODULE_FILE || !module->naming_elf)
		return false;
	vec_extend(&naming->eh_frames, (size_t)module->index + 1);

	struct frame_table *table = &naming->eh_frames.items[module->index];
	if (!table->is_eh_frame)
		*table = frame_table_eh_frame(module->naming_elf);
	if (!frame_table_find(table, site->addr, &entry))
		return false;
	*start = entry.start;
	return true;
}

static void name_by_start(struct naming *naming, const struct site *site, struct named_site *named)
{
	struct buf *text = &naming->unnamed_text;
	uint64_t start;

	if (!find_unnamed_function(naming, site, &start))
		return;
	text->len = 0;
	frame_add_unnamed_function(text, str_basename(str_from(named->module_path)), start);
	naming->unnamed = *named->frames;
	naming->unnamed.name = buf_str(text);
	named->frames = &naming->unnamed;
	named->offset = site->addr - start;
}

bool naming_wait(struct naming *naming, const site_list *sites, uint64_t timeout_ns)
{
	vec_foreach (site, sites) {
		struct symbolizer *symbolizer = symbolizer_of(naming, (*site)->module);

		if (symbolizer && !symbolizer_wait(symbolizer, timeout_ns))
			return false;
	}
	return true;
}

bool naming_function_start(struct naming *naming, const struct site *site, uint64_t *ret)
{
	const char *place;
	const struct source_frames *found = look_up(naming, site, &place);

	if (!found || !vec_last(&found->frames).name.len)
		return find_unnamed_function(naming, site, ret);
	*ret = site->addr - found->offset;
	return true;
}

struct named_site naming_look_up(struct naming *naming, const struct site *site)
{
	static const struct source_frame unnamed;
	const struct site_label *label = site->label;
	struct named_site named = { .frames = &unnamed, .frame_count = 1 };

	if (label)
		return (struct named_site){ &label->frame, 1, label->offset, label->place };

	const struct source_frames *found = look_up(naming, site, &named.module_path);
	if (found) {
		named.frame_count = site->is_whole_function ? 1 : (uint32_t)found->frames.count;
		named.frames = &found->frames.items[found->frames.count - named.frame_count];
		named.offset = found->offset;
	}
	if (named.frame_count == 1 && !named.frames->name.len)
		name_by_start(naming, site, &named);
	return named;
}
