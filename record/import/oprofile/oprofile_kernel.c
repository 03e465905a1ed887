#include "record/import/oprofile/oprofile_kernel.h"

#include <stdio.h>

#include "lib/base/diag.h"
#include "lib/elf/kallsyms.h"
#include "lib/symbols/elf_symbols.h"

#define ANCHOR "_stext"

enum oprofile_kernel oprofile_kernel_kind(struct str path)
{
	struct str name = str_basename(path);
	/* As a callee, a bare name gets a slash before it. */
	bool has_directory = path.len > name.len + 1;

	if (str_equal(path, STR("/proc/kallsyms")))
		return OPROFILE_KALLSYMS;
	if (str_equal(name, STR("no-vmlinux")))
		return OPROFILE_NO_VMLINUX;
	if (str_starts_with(name, STR("vmlinux")))
		return OPROFILE_VMLINUX;
	return has_directory && !str_find(name, STR(".ko")) && !str_starts_with(name, STR("xen"))
		       ? OPROFILE_VMLINUX
		       : OPROFILE_MODULE;
}

/* NULL if there is none, or if the user's kallsyms makes it needless. */
static const char *find_vmlinux(struct saved_input *input, const struct map_event *map)
{
	const struct settings *settings = input->settings;

	if (settings->vmlinux || settings->kallsyms.len ||
	    oprofile_kernel_kind(map->path) != OPROFILE_VMLINUX)
		return settings->vmlinux;

	struct module *file =
		modules_get(&input->session->modules,
			    &(struct map_event){ .path = map->path, .identity = map->identity });
	sites_open_module(&input->session->sites, file);
	return file->elf ? file->found_path : NULL;
}

uint64_t oprofile_kernel_place(struct saved_input *input, const struct map_event *map)
{
	struct origin *origin = input->origin;
	struct str kallsyms = input->settings->kallsyms;
	const char *path = find_vmlinux(input, map);
	Elf *vmlinux = path ? elf_file_open(path) : NULL;
	uint64_t anchor =
		vmlinux ? elf_symbols_address(vmlinux, ANCHOR) : kallsyms_address(kallsyms, ANCHOR);
	uint64_t start = anchor;
	struct elf_section text;

	if (vmlinux && (!anchor || oprofile_kernel_kind(map->path) == OPROFILE_VMLINUX) &&
	    elf_file_find_section(vmlinux, ".text", &text))
		start = text.header.sh_addr;
	elf_end(vmlinux);
	if (kallsyms.len && !start && !map->start)
		diag_warn("the kernel's frames have no names, as --kallsyms lacks " ANCHOR
			  "; give it all of /proc/kallsyms");
	origin->vmlinux = path;
	snprintf(origin->anchor_symbol, sizeof(origin->anchor_symbol), ANCHOR);
	origin->anchor_addr = map->start ? map->start + (anchor - start) : anchor;
	return map->start ? map->start : start;
}
