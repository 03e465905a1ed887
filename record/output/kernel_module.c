#include "record/output/kernel_module.h"

#include <fts.h>

#include "lib/base/diag.h"
#include "lib/symbols/debuginfod.h"
#include "lib/symbols/elf_symbols.h"
#include "lib/symbols/packed_elf.h"
#include "record/process/module_finder.h"

struct kernel_module {
	const struct module *module;
	char *label;
	const struct symtab *symbols; /* kallsyms, or own */
	uint64_t base;
	struct symtab own;
	Elf *elf;
	struct buf image;
	char *refused_path;
};

/* "/lib/modules/6.1/snd-pcm.ko.xz", "snd_pcm" and "[snd_pcm]" are all "[snd_pcm]". */
static char *label_of(const char *path)
{
	struct str name = str_basename(str_from(path));
	const char *suffix = str_find(name, STR(".ko"));
	struct buf label = { 0 };

	if (suffix)
		name = str_between(name.ptr, suffix);
	if (str_cut_prefix(&name, STR("[")))
		str_cut_suffix(&name, STR("]"));
	buf_add_char(&label, '[');
	buf_add_replacing(&label, name, '-', '_');
	buf_printf(&label, "]");
	return label.data;
}

/* The address of the module's first function in kallsyms, or 0. */
static uint64_t listed_start(const struct symtab *kallsyms, const char *label)
{
	vec_foreach (range, &kallsyms->ranges) {
		const char *owner = kallsyms->symbols.items[range->item].owner;

		if (owner && strcmp(owner, label) == 0)
			return range->start;
	}
	return 0;
}

/* Takes over the path, which may be NULL. */
static void try_file(struct kernel_module *self, char *path)
{
	const struct build_id *wanted = &self->module->identity.build_id;

	if (path && !self->elf && (self->elf = packed_elf_open(path, &self->image))) {
		struct build_id id = elf_file_build_id(self->elf);

		if (wanted->len && !build_id_matches(&id, wanted)) {
			elf_end(self->elf);
			self->elf = NULL;
			free(self->refused_path);
			self->refused_path = xstrdup(path);
		}
	}
	free(path);
}

/* Takes over the path. OProfile, and perf at times, record only a module's name. */
static void search_tree(struct kernel_module *self, char *root)
{
	FTS *walk = fts_open((char *[]){ root, NULL }, FTS_PHYSICAL | FTS_COMFOLLOW | FTS_NOCHDIR,
			     NULL);

	for (FTSENT *entry; walk && !self->elf && (entry = fts_read(walk));) {
		char *label = entry->fts_info == FTS_F && strstr(entry->fts_name, ".ko")
				      ? label_of(entry->fts_name)
				      : NULL;

		if (label && strcmp(label, self->label) == 0)
			try_file(self, xstrdup(entry->fts_path));
		free(label);
	}
	if (walk)
		fts_close(walk);
	free(root);
}

static void find_file(struct kernel_module *self, const struct debug_search *search)
{
	const struct build_id *id = &self->module->identity.build_id;
	const char *path = self->module->path;

	if (path[0] == '/' && search->sysroot)
		try_file(self, xasprintf("%s%s", search->sysroot, path));
	/* This machine's file of that name may belong to another kernel. */
	if (path[0] == '/' && id->len)
		try_file(self, xstrdup(path));
	if (id->len)
		try_file(self, debug_cache_path(id, "elf"));
	if (search->sysroot)
		search_tree(self, xasprintf("%s/lib/modules", search->sysroot));
	for (size_t i = 0; i < search->dir_count; i++)
		search_tree(self, xstrdup(search->dirs[i]));
	if (!self->elf && search->use_debuginfod)
		try_file(self, debuginfod_fetch(DEBUGINFOD_DEBUG_FILE, id));
}

struct kernel_module *kernel_module_create(const struct module *module,
					   const struct symtab *kallsyms, bool is_same_boot,
					   const struct debug_search *search)
{
	struct kernel_module *self = xmalloc(sizeof(*self));

	*self = (struct kernel_module){ .module = module,
					.label = label_of(module->path),
					.symbols = kallsyms };

	/* A module's code starts with its first function, wherever a boot has put it. */
	uint64_t listed = listed_start(kallsyms, self->label);
	self->base = is_same_boot && module->load_addr && listed - module->load_addr < 4096
			     ? module->load_addr
			     : listed;
	if (listed && self->base == module->load_addr)
		return self;

	find_file(self, search);
	if (self->elf) {
		elf_symbols_add_text_section(&self->own, self->elf);
		self->symbols = &self->own;
		self->base = 0;
	} else if (!listed && self->refused_path) {
		diag_warn(
			"%s: not using %s, whose build id differs from the recorded one; use --kallsyms or --sysroot",
			module->path, self->refused_path);
	} else if (!listed) {
		diag_warn(
			"%s: kernel module not found, so its frames have no names; use --kallsyms, or give a tree that holds it to --sysroot",
			module->path);
	}
	return self;
}

void kernel_module_destroy(struct kernel_module *self)
{
	if (!self)
		return;
	symtab_deinit(&self->own);
	elf_end(self->elf);
	buf_deinit(&self->image);
	free(self->refused_path);
	free(self->label);
	free(self);
}

const char *kernel_module_label(const struct kernel_module *self)
{
	return self->label;
}

bool kernel_module_lookup(const struct kernel_module *self, uint64_t offset,
			  struct symbol_match *ret, uint64_t *within)
{
	if (!symtab_lookup(self->symbols, self->base + offset, ret))
		return false;
	*within = self->base + offset - ret->start;
	return self->elf || (ret->owner && strcmp(ret->owner, self->label) == 0);
}

void kernel_module_archive(const struct kernel_module *self, struct archive *archive)
{
	char *path =
		xasprintf("/lib/modules/%.*s.ko", (int)strlen(self->label) - 2, self->label + 1);

	archive_add_plain(archive, path,
			  (struct archive_file){ .bytes = elf_file_bytes(self->elf) });
	free(path);
}
