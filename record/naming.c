#include "record/naming.h"

#include <inttypes.h>

#include "lib/fd.h"
#include "lib/symbols/kallsyms.h"

struct naming {
	const struct symbolizer_options *options;
	VEC(struct site_text) texts;          /* by site */
	VEC(struct symbolizer *) symbolizers; /* by module */
	struct symtab kernel;
	bool has_read_kernel;
	struct arena arena;
	struct buf text;
};

struct naming *naming_create(const struct symbolizer_options *options)
{
	struct naming *naming = xcalloc(1, sizeof(*naming));

	naming->options = options;
	return naming;
}

void naming_destroy(struct naming *naming)
{
	if (!naming)
		return;
	vec_foreach (symbolizer, &naming->symbolizers)
		symbolizer_destroy(*symbolizer);
	vec_deinit(&naming->symbolizers);
	vec_deinit(&naming->texts);
	symtab_deinit(&naming->kernel);
	arena_deinit(&naming->arena);
	buf_deinit(&naming->text);
	free(naming);
}

const struct symbolizer *naming_symbolizer(const struct naming *naming, const struct module *module)
{
	return module->index < naming->symbolizers.count ? naming->symbolizers.items[module->index]
							 : NULL;
}

static void add_on_one_line(struct buf *text, struct str s)
{
	buf_add_replacing(text, s, '\n', ' ');
}

static void add_position(struct buf *text, const struct site *site,
			 const struct source_frame *frame)
{
	buf_add(text, STR("  "));
	if (!frame->line) {
		add_on_one_line(text, str_basename(str_from(site->module->path)));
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

	buf_printf(text, "\t%16" PRIx64 " ", site->addr);
	if (frame->name.len) {
		add_on_one_line(text, frame->name);
		buf_printf(text, "+0x%" PRIx64 " (", offset);
	} else {
		buf_add(text, STR("[unknown] ("));
	}
	add_on_one_line(text, str_from(place));
	buf_add(text, STR(")\n"));
	if (naming->options->lines && site->module->kind != MODULE_UNMAPPED)
		add_position(text, site, frame);
}

static bool add_kernel_frame(struct naming *naming, const struct site *site)
{
	struct symbol_match match = { .name = STR("") };

	if (!naming->has_read_kernel) {
		struct buf list = { 0 };

		naming->has_read_kernel = true;
		if (read_whole_file("/proc/kallsyms", &list) == 0)
			kallsyms_add(&naming->kernel, buf_str(&list));
		buf_deinit(&list);
	}

	bool is_named = symtab_lookup(&naming->kernel, site->addr, &match);
	add_frame(naming, site, &(struct source_frame){ .name = match.name },
		  site->addr - match.start, match.owner ? match.owner : site->module->path);
	return is_named;
}

static bool add_elf_frames(struct naming *naming, const struct site *site)
{
	const struct module *module = site->module;

	vec_extend(&naming->symbolizers, (size_t)module->index + 1);

	struct symbolizer **symbolizer = &naming->symbolizers.items[module->index];
	if (!*symbolizer)
		*symbolizer = symbolizer_create(module->naming_elf, module->path, naming->options);

	const struct source_frames *found = symbolizer_lookup(*symbolizer, site->addr);
	for (size_t i = 0; i < found->frames.count; i++)
		add_frame(naming, site, &found->frames.items[i], found->offset,
			  i + 1 < found->frames.count ? "inlined" : module->path);
	return found->frames.items[0].name.len > 0;
}

struct site_text naming_text(struct naming *naming, const struct site *site)
{
	vec_extend(&naming->texts, (size_t)site->index + 1);

	struct site_text *known = &naming->texts.items[site->index];
	if (known->lines.ptr)
		return *known;

	naming->text.len = 0;
	if (site->module->kind == MODULE_KERNEL)
		known->is_named = add_kernel_frame(naming, site);
	else if (site->module->kind == MODULE_ELF)
		known->is_named = add_elf_frames(naming, site);
	else
		add_frame(naming, site, &(struct source_frame){ 0 }, 0, site->module->path);
	known->lines = arena_copy_str(&naming->arena, buf_str(&naming->text));
	return *known;
}
