#include "lib/perf_script/binary.h"

#include <errno.h>
#include <unistd.h>

#include "lib/base/diag.h"

struct binary {
	const char *path;
	Elf *elf;
	struct symbolizer_options options;
	struct symbolizer *symbolizer;
	struct frame_finder finder;
	bool has_warned;
};

static Elf *open_elf(const char *path)
{
	int fd = open_regular_file(path);
	const char *problem = fd >= 0                              ? "not an ELF file"
			      : errno == ENOENT || errno == EACCES ? strerror(errno)
								   : "not a regular file";
	Elf *elf = fd >= 0 ? elf_file_from_fd(fd) : NULL;

	if (fd >= 0)
		close(fd);
	if (!elf)
		diag_warn("%s: %s; --inline leaves its frames as perf named them", path, problem);
	return elf;
}

struct binary *binary_open(const char *path, bool with_lines)
{
	Elf *elf = open_elf(path);

	if (!elf)
		return NULL;

	struct binary *binary = xcalloc(1, sizeof(*binary));
	binary->path = path;
	binary->elf = elf;
	binary->options = (struct symbolizer_options){ .inlined = true, .lines = with_lines };
	frame_finder_init(&binary->finder, elf, path, &binary->options.debug_search);
	binary->symbolizer = symbolizer_create(elf, path, &binary->options);
	return binary;
}

void binary_close(struct binary *binary)
{
	if (!binary)
		return;
	if (!binary->has_warned && symbolizer_dwarf_problem(binary->symbolizer))
		diag_warn("%s: %s", binary->path, symbolizer_dwarf_problem(binary->symbolizer));
	symbolizer_destroy(binary->symbolizer);
	elf_end(binary->elf);
	frame_finder_deinit(&binary->finder);
	free(binary);
}

static void warn_once(struct binary *binary, const struct frame_search *search)
{
	if (binary->has_warned)
		return;
	binary->has_warned = true;
	diag_warn(
		"%s: %.*s %s; --inline leaves such frames as perf named them", binary->path,
		STR_BRIEF(search->frame->symbol),
		search->is_ambiguous
			? "could be at several places without perf script -F +symoff"
			: "is not at its address, so the file may have changed since the recording");
}

const struct source_frames *binary_lookup(struct binary *binary, const struct printed_frame *frame,
					  bool is_caller)
{
	struct frame_search search = frame_finder_find(&binary->finder, frame);

	if (!search.is_found || search.is_ambiguous) {
		/* perf stretches _init, which has no size, over the PLT stubs that follow it. */
		if (!str_equal(frame->symbol, STR("_init")))
			warn_once(binary, &search);
		return NULL;
	}
	/*
	 * A frame-pointer chain has return addresses, which can lie in the next inlined function.
	 * DWARF chains and prec have stepped back a byte already, and no call is so short that
	 * another step leaves it.
	 */
	return symbolizer_lookup(binary->symbolizer,
				 search.address - (is_caller && search.address > search.start));
}
