#include "lib/symbols/symbolizer.h"

#include <dwarf.h>
#include <errno.h>

#include "lib/symbols/dwarf_file.h"
#include "lib/symbols/dwarf_index.h"
#include "lib/symbols/dwarf_names.h"
#include "lib/symbols/elf_symbols.h"
#include "lib/symbols/go_table.h"
#include "lib/symbols/packed_elf.h"

struct symbolizer {
	struct symbolizer_options options;
	struct debug_file debug_file;
	Elf *unpacked;
	struct buf unpacked_image;
	Elf *elf;
	struct symtab symtab;
	struct symtab stubs; /* filled when an address is first in no function */
	bool has_symtab, has_stubs;
	struct go_table *go; /* only where there is no DWARF */

	bool has_unread_dwarf; /* until the first look-up that needs it */
	struct dwarf_file dwarf_file;
	struct dwarf_index *index;
	struct dwarf_names *names;

	struct source_frames found;
};

void source_frame_add_path(struct buf *path, const struct source_frame *frame)
{
	struct str file = str_from(frame->file);

	if (frame->directory) {
		buf_add_replacing(path, str_from(frame->directory), '\n', ' ');
		buf_add_char(path, '/');
		str_cut_prefix(&file, STR("./"));
	}
	buf_add_replacing(path, file, '\n', ' ');
}

static bool is_vdso(const struct symtab *tab)
{
	vec_foreach (symbol, &tab->symbols) {
		if (str_starts_with(str_from(symbol->name), STR("__vdso_")))
			return true;
	}
	return false;
}

/* Returns whether there is any, wanted or not. */
static bool open_dwarf(struct symbolizer *self, const char *path)
{
	bool is_separate = self->debug_file.elf && elf_file_has_dwarf(self->debug_file.elf, "info");

	if (!is_separate && !elf_file_has_dwarf(self->elf, "info"))
		return false;
	self->has_unread_dwarf = self->options.inlined || self->options.lines;
	if (self->has_unread_dwarf)
		self->dwarf_file = dwarf_file_open(is_separate ? self->debug_file.elf : self->elf,
						   is_separate ? self->debug_file.path : path, path,
						   &self->options);
	return true;
}

struct symbolizer *symbolizer_create(Elf *elf, const char *path,
				     const struct symbolizer_options *options)
{
	struct symbolizer *self = xcalloc(1, sizeof(*self));

	errno = 0;
	self->options = *options;
	self->elf = elf;
	self->has_symtab = elf_symbols_add(&self->symtab, elf);
	if (!self->has_symtab || !elf_file_has_dwarf(elf, "info"))
		self->debug_file = debug_file_open(elf, path, &options->debug_search);
	die_if_enomem();

	bool has_dwarf = open_dwarf(self, path);
	if (self->debug_file.elf)
		self->has_symtab |= elf_symbols_add(&self->symtab, self->debug_file.elf);
	die_if_enomem();
	if (!self->has_symtab &&
	    (self->unpacked = packed_elf_from_debugdata(elf, &self->unpacked_image)))
		self->has_symtab = elf_symbols_add(&self->symtab, self->unpacked);

	if (!has_dwarf)
		self->go = go_table_create(elf);
	symtab_finish(&self->symtab);
	if (!self->has_symtab && is_vdso(&self->symtab))
		elf_symbols_add_jump_targets(&self->symtab, elf);
	die_if_enomem();
	return self;
}

void symbolizer_destroy(struct symbolizer *symbolizer)
{
	if (!symbolizer)
		return;
	vec_deinit(&symbolizer->found.frames);
	dwarf_names_destroy(symbolizer->names);
	dwarf_index_destroy(symbolizer->index);
	dwarf_file_close(&symbolizer->dwarf_file);
	symtab_deinit(&symbolizer->symtab);
	symtab_deinit(&symbolizer->stubs);
	free(symbolizer->go);
	debug_file_close(&symbolizer->debug_file);
	elf_end(symbolizer->unpacked);
	buf_deinit(&symbolizer->unpacked_image);
	free(symbolizer);
}

bool symbolizer_wait(struct symbolizer *symbolizer, uint64_t timeout_ns)
{
	return !symbolizer->has_unread_dwarf ||
	       dwarf_file_wait(&symbolizer->dwarf_file, timeout_ns);
}

static void read_dwarf(struct symbolizer *self)
{
	dwarf_file_load(&self->dwarf_file);
	self->has_unread_dwarf = false;
	if (self->dwarf_file.dwarf) {
		self->index = dwarf_index_create(&self->dwarf_file);
		self->names = dwarf_names_create();
	}
}

static struct dwarf_scopes *find_scopes(struct symbolizer *self, uint64_t addr)
{
	if (self->has_unread_dwarf)
		read_dwarf(self);

	struct dwarf_scopes *scopes = self->index ? dwarf_index_lookup(self->index, addr) : NULL;
	if (scopes && scopes->lacks_split_unit)
		self->dwarf_file.problem =
			"a .dwo file is missing; put it, or the .dwp file of this build, beside the binary";
	return scopes;
}

static void set_position(struct source_frame *frame, Dwarf_Die *unit, const char *file,
			 unsigned line)
{
	Dwarf_Attribute attribute;

	if (!file)
		return;
	frame->file = file;
	frame->line = line;
	if (file[0] == '/')
		return;

	/* libdw has already put the directory before some files; it shows if that is relative. */
	const char *directory = dwarf_formstring(dwarf_attr(unit, DW_AT_comp_dir, &attribute));
	size_t len = directory ? strlen(directory) : 0;
	if (len && (strncmp(file, directory, len) != 0 || file[len] != '/'))
		frame->directory = directory;
}

static void set_own_position(struct source_frame *frame, Dwarf_Die *unit, uint64_t addr)
{
	Dwarf_Line *row = dwarf_getsrc_die(unit, addr);
	int line;

	if (row && dwarf_lineno(row, &line) == 0)
		set_position(frame, unit, dwarf_linesrc(row, NULL, NULL), (unsigned)line);
}

/* An inlined call holds the position, in its caller, that it was called from. */
static void set_call_position(struct source_frame *caller, Dwarf_Die *unit, Dwarf_Die *call)
{
	Dwarf_Attribute attribute;
	Dwarf_Word file, line;
	Dwarf_Files *files;

	if (dwarf_formudata(dwarf_attr(call, DW_AT_call_file, &attribute), &file) == 0 &&
	    dwarf_formudata(dwarf_attr(call, DW_AT_call_line, &attribute), &line) == 0 &&
	    dwarf_getsrcfiles(unit, &files, NULL) == 0)
		set_position(caller, unit, dwarf_filesrc(files, file, NULL, NULL), (unsigned)line);
}

static bool find_stub(struct symbolizer *self, uint64_t addr, struct symbol_match *ret)
{
	if (!self->has_stubs)
		elf_symbols_add_plt(&self->stubs, self->elf, &self->symtab);
	self->has_stubs = true;
	return symtab_lookup(&self->stubs, addr, ret);
}

/* Go's own table has all that its DWARF has, and is there after stripping. */
static bool find_go_frames(struct symbolizer *self, uint64_t addr)
{
	struct go_function function;
	struct symbol_match symbol;

	if (!self->go || !go_table_find(self->go, addr, &function))
		return false;
	/* The symbol tells a function from its wrapper, and the instances of a generic one apart.
	 */
	if (!symtab_lookup(&self->symtab, addr, &symbol))
		symbol = (struct symbol_match){ function.name, .start = function.start };
	self->found.offset = addr - symbol.start;
	self->found.frames.count = 0;
	for (bool is_inlined = true; is_inlined;) {
		struct source_frame frame = { 0 };

		if (self->options.lines)
			frame.file = go_function_position(&function, addr, &frame.line);
		if (self->options.inlined)
			frame.name = go_function_inlined_call(&function, &addr);
		is_inlined = frame.name.len;
		if (!is_inlined)
			frame.name = symbol.name;
		vec_push(&self->found.frames, frame);
	}
	return true;
}

const struct source_frames *symbolizer_lookup(struct symbolizer *symbolizer, uint64_t addr)
{
	const struct symbolizer_options *options = &symbolizer->options;
	struct source_frames *found = &symbolizer->found;

	if (find_go_frames(symbolizer, addr))
		return found;

	struct symbol_match symbol = { .name = STR(""), .start = addr };
	bool named = symtab_lookup(&symbolizer->symtab, addr, &symbol);

	errno = 0;

	/* No DWARF describes a stub, and it takes reading every unit to find that out. */
	bool is_stub = !named && find_stub(symbolizer, addr, &symbol);
	struct dwarf_scopes *scopes = (options->inlined || options->lines) && !is_stub
					      ? find_scopes(symbolizer, addr)
					      : NULL;
	struct source_frame frame = { 0 };

	found->frames.count = 0;
	if (scopes && options->lines)
		set_own_position(&frame, &scopes->unit, addr);
	for (size_t i = 0; scopes && options->inlined && i + 1 < scopes->functions.count; i++) {
		Dwarf_Die *call = &scopes->functions.items[i];

		frame.name = dwarf_names_function(symbolizer->names, call);
		if (frame.name.len)
			vec_push(&found->frames, frame);
		frame = (struct source_frame){ 0 };
		if (options->lines)
			set_call_position(&frame, &scopes->unit, call);
	}
	frame.name = symbol.name;
	if (!named && scopes && scopes->functions.count)
		frame.name = dwarf_names_function(symbolizer->names, &vec_last(&scopes->functions));
	vec_push(&found->frames, frame);
	found->offset = addr - symbol.start;
	die_if_enomem();
	return found;
}

bool symbolizer_find_function(struct symbolizer *symbolizer, uint64_t addr,
			      struct symbol_match *ret)
{
	struct go_function function;

	if (symtab_lookup(&symbolizer->symtab, addr, ret))
		return true;
	if (!symbolizer->go || !go_table_find(symbolizer->go, addr, &function))
		return find_stub(symbolizer, addr, ret);
	*ret = (struct symbol_match){ function.name, .start = function.start, .end = function.end };
	return true;
}

bool symbolizer_is_stripped(const struct symbolizer *symbolizer)
{
	return !symbolizer->has_symtab;
}

bool symbolizer_uses_go_table(const struct symbolizer *symbolizer)
{
	return symbolizer->go;
}

const char *symbolizer_dwarf_problem(const struct symbolizer *symbolizer)
{
	return symbolizer->dwarf_file.problem;
}
