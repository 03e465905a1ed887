#include "record/raw/kernel.h"

#include <inttypes.h>
#include <linux/perf_event.h>

#include "lib/base/cursor.h"
#include "lib/elf/elf_view.h"
#include "lib/elf/kallsyms.h"
#include "record/os/procfs.h"
#include "record/perf/perf_format.h"

#define KERNEL_PID UINT32_MAX

void raw_kernel_deinit(struct raw_kernel *kernel)
{
	buf_deinit(&kernel->kallsyms);
	intmap_deinit(&kernel->is_seen);
	vec_deinit(&kernel->addresses);
}

static void note_address(struct raw_kernel *kernel, uint64_t addr)
{
	if (intmap_get(&kernel->is_seen, addr) == INTMAP_NONE) {
		intmap_put(&kernel->is_seen, addr, 0);
		vec_push(&kernel->addresses, addr);
	}
}

void raw_kernel_note_sample(struct raw_kernel *kernel, const struct sample_event *sample)
{
	bool in_kernel = sample->in_kernel;

	if (in_kernel)
		note_address(kernel, sample->ip);
	for (struct cursor cur = { .rest = sample->chain }; cur.rest.len && !cur.failed;) {
		uint64_t addr = cursor_u64(&cur);

		if (addr >= (uint64_t)PERF_CONTEXT_MAX)
			in_kernel = addr == (uint64_t)PERF_CONTEXT_KERNEL;
		else if (in_kernel)
			note_address(kernel, addr);
	}
}

static void add_map(struct fields *to, struct map_event map, const struct origin *origin)
{
	map.in_kernel = true;
	encode_event(to, &(struct event){ .kind = EVENT_MAP, .pid = KERNEL_PID, .map = map },
		     origin);
}

/* "NAME SIZE USERS USED_BY STATE 0xADDRESS" */
static void add_module(struct fields *to, struct str line, const struct origin *origin)
{
	struct str name = str_take_word(&line), size = str_take_word(&line);
	const char *address = str_find(line, STR(" 0x"));
	struct map_event map = { 0 };

	line = address ? str_between(address + strlen(" 0x"), str_end(line)) : STR("");
	if (!str_to_u64(size, &map.len) || !str_hex_to_u64(str_take_word(&line), &map.start) ||
	    !map.start)
		return;

	struct buf notes =
		procfs_read("/sys/module/%.*s/notes/.note.gnu.build-id", STR_BRIEF(name));
	char *path = xasprintf("[%.*s]", STR_BRIEF(name));
	map.identity.build_id = elf_notes_build_id(buf_str(&notes), false);
	map.path = str_from(path);
	add_map(to, map, origin);
	buf_deinit(&notes);
	free(path);
}

/* The symbol whose address shows where this boot put the kernel. Not all CPUs list the first. */
static const char *anchor_of(struct str kallsyms)
{
	return kallsyms_address(kallsyms, "_text") ? "_text" : "_stext";
}

void raw_kernel_describe(struct raw_kernel *kernel, struct fields *to, const struct origin *origin)
{
	kernel->id = procfs_kernel_build_id();
	kernel->kallsyms = procfs_read("/proc/kallsyms");
	if (!kallsyms_has_addresses(buf_str(&kernel->kallsyms))) {
		buf_deinit(&kernel->kallsyms);
		return;
	}

	struct str text = buf_str(&kernel->kallsyms);
	char *path = xasprintf(PERF_KERNEL_PATH "%s", anchor_of(text));
	uint64_t start = kallsyms_address(text, anchor_of(text));
	uint64_t end = kallsyms_address(text, "_etext");
	add_map(to,
		(struct map_event){ .start = start,
				    .len = (end ? end : UINT64_MAX) - start,
				    .file_offset = start,
				    .path = str_from(path),
				    .identity.build_id = kernel->id },
		origin);
	free(path);

	struct buf modules = procfs_read("/proc/modules");
	for (struct str rest = buf_str(&modules); rest.len;)
		add_module(to, str_split(&rest, '\n'), origin);
	buf_deinit(&modules);
}

static void add_function(struct buf *lines, const struct symtab *tab, struct intmap *is_listed,
			 uint64_t addr)
{
	struct symbol_match match;

	if (!symtab_lookup(tab, addr, &match) || intmap_get(is_listed, match.start) != INTMAP_NONE)
		return;
	intmap_put(is_listed, match.start, 0);
	buf_printf(lines, "%" PRIx64 " T %.*s%s%s\n", match.start, (int)match.name.len,
		   match.name.ptr, match.owner ? "\t" : "", match.owner ? match.owner : "");
}

struct buf raw_kernel_sampled_symbols(const struct raw_kernel *kernel)
{
	struct str text = buf_str(&kernel->kallsyms);
	struct intmap is_listed = { 0 };
	struct symtab tab = { 0 };
	struct buf lines = { 0 };

	if (!text.len || !kernel->addresses.count)
		return lines;
	kallsyms_add(&tab, text);
	/* A return address is named by the byte before it. */
	vec_foreach (addr, &kernel->addresses) {
		add_function(&lines, &tab, &is_listed, *addr);
		add_function(&lines, &tab, &is_listed, *addr - 1);
	}
	symtab_deinit(&tab);
	intmap_deinit(&is_listed);
	return lines;
}
