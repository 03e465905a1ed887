#include "record/output/naming.h"

#include <inttypes.h>
#include <pthread.h>
#include <stdatomic.h>

#include "record/output/kernel_names.h"

struct naming {
	const struct settings *settings;
	const struct origin *origin;
	VEC(struct site_text) texts;          /* by site */
	VEC(struct symbolizer *) symbolizers; /* by module */
	VEC(struct symbols_quality) closed;   /* the same */
	struct kernel_names *kernel;
	struct arena arena;
	struct buf text;
	uint32_t frame_count; /* in the text */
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
	vec_deinit(&naming->texts);
	kernel_names_destroy(naming->kernel);
	arena_deinit(&naming->arena);
	buf_deinit(&naming->text);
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
	if (!symbolizer_of(naming, module))
		return;
	vec_extend(&naming->closed, (size_t)module->index + 1);
	naming->closed.items[module->index] = naming_quality(naming, module);
	symbolizer_destroy(symbolizer_of(naming, module));
	naming->symbolizers.items[module->index] = NULL;
}

static void add_on_one_line(struct buf *text, struct str s)
{
	buf_add_replacing(text, s, '\n', ' ');
}

static void add_position(struct buf *text, const struct site *site,
			 const struct source_frame *frame)
{
	buf_add(text, STR("  "));
	if (!frame->line || site->is_whole_function) {
		add_on_one_line(text, str_basename(str_from(site->label ? site->label->place
									: site->module->path)));
		buf_printf(text, "[%" PRIx64 "]\n", site->addr);
		return;
	}
	if (frame->directory) {
		add_on_one_line(text, str_from(frame->directory));
		buf_add_char(text, '/');
	}

	struct str file = str_from(frame->file);
	if (frame->directory)
		str_cut_prefix(&file, STR("./"));
	add_on_one_line(text, file);
	buf_printf(text, ":%u\n", frame->line);
}

static void add_frame(struct naming *naming, const struct site *site,
		      const struct source_frame *frame, uint64_t offset, const char *place)
{
	struct buf *text = &naming->text;

	naming->frame_count++;
	buf_printf(text, "\t%16" PRIx64 " ", site->addr);
	if (frame->name.len) {
		add_on_one_line(text, frame->name);
		buf_printf(text, "+0x%" PRIx64 " (", offset);
	} else {
		buf_add(text, STR("[unknown] ("));
	}
	add_on_one_line(text, str_from(place));
	buf_add(text, STR(")\n"));
	if (naming->settings->symbols.lines && site->module->kind != MODULE_UNMAPPED)
		add_position(text, site, frame);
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
	vec_extend(&naming->symbolizers, (size_t)module->index + 1);

	struct symbolizer **symbolizer = &naming->symbolizers.items[module->index];
	if (!*symbolizer) {
		struct symbolizer_options options = naming->settings->symbols;

		options.debug_search.first = module->debug_path;
		*symbolizer =
			symbolizer_create(module->naming_elf, module_file_path(module), &options);
	}
	return symbolizer_lookup(*symbolizer, site->addr);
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
		struct intmap seen = { 0 };

		vec_foreach (site, work->sites) {
			if ((*site)->module == work->modules.items[i] &&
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
	if (work.modules.count > 1 && pthread_create(&helper, NULL, prepare_modules, &work) == 0) {
		prepare_modules(&work);
		pthread_join(helper, NULL);
	}
	intmap_deinit(&listed);
	vec_deinit(&work.modules);
}

bool naming_function_start(struct naming *naming, const struct site *site, uint64_t *ret)
{
	const char *place;
	const struct source_frames *found = look_up(naming, site, &place);

	if (!found || !vec_last(&found->frames).name.len)
		return false;
	*ret = site->addr - found->offset;
	return true;
}

/* Returns whether the innermost frame has a name. */
static bool add_frames(struct naming *naming, const struct site *site)
{
	const struct site_label *label = site->label;
	const char *place;

	if (label) {
		add_frame(naming, site, &label->frame, label->offset, label->place);
		return label->frame.name.len > 0;
	}

	const struct source_frames *found = look_up(naming, site, &place);
	if (!found) {
		add_frame(naming, site, &(struct source_frame){ 0 }, 0, place);
		return false;
	}

	size_t last = found->frames.count - 1;
	size_t first = site->is_whole_function ? last : 0;
	for (size_t i = first; i <= last; i++)
		add_frame(naming, site, &found->frames.items[i], found->offset,
			  i < last ? "inlined" : place);
	return found->frames.items[first].name.len > 0;
}

struct site_text naming_text(struct naming *naming, const struct site *site)
{
	vec_extend(&naming->texts, (size_t)site->index + 1);

	struct site_text *known = &naming->texts.items[site->index];
	if (!known->lines.ptr) {
		naming->text.len = 0;
		naming->frame_count = 0;
		known->is_named = add_frames(naming, site);
		known->frame_count = naming->frame_count;
		known->lines = arena_copy_str(&naming->arena, buf_str(&naming->text));
	}
	return *known;
}
