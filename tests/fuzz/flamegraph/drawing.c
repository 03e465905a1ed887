/* pflame's options, the files that it reads beside the stacks, and what it draws of any stacks. */
#include "flamegraph/model/format.h"
#include "flamegraph/model/nameattr.h"
#include "flamegraph/model/palette_map.h"
#include "lib/formats/folded.h"
#include "lib/io/fd.h"
#include "tests/fuzz/fuzz.h"

#include <expat.h>
#include <stdio.h>
#include <unistd.h>

static void read_side_files(struct str input, const struct fuzz_entry *entry)
{
	char map_path[] = "/tmp/pflame-palette-XXXXXX";
	struct nameattr table = { 0 };
	struct arena arena = { 0 };
	struct error err;
	struct name name = name_describe(str_take(input, input.len < 64 ? input.len : 64),
					 &(struct frame_kinds){ 0 }, NULL, &arena);

	if (nameattr_read(&table, fuzz_file(input), false, &err) == 0)
		nameattr_find(&table, STR("main"));
	nameattr_deinit(&table);

	int fd = mkstemp(map_path);
	fuzz_check(fd >= 0 && fd_write_all(fd, input) == 0);
	palette_map_apply(map_path, &name, 1, &err);
	close(fd);
	unlink(map_path);
	arena_deinit(&arena);
}

/* Takes the lines that start with a dash off the input, and applies each as an option. */
static bool apply_options(struct str *input, struct arena *arena)
{
	static struct settings defaults;
	struct error err;

	if (!defaults.palette)
		defaults = settings_flags;
	settings_flags = defaults;
	while (str_starts_with(*input, STR("-"))) {
		char *argv[] = { "pflame",
				 (char *)arena_copy_str(arena, str_split(input, '\n')).ptr, NULL };

		settings_fix_single_dashes(argv, arena);
		if (options_parse((const struct option_spec *[]){ settings_option_table, NULL },
				  false, 2, argv, &err) < 0)
			return false;
	}
	/* These lead to other files, or ask for gigabytes. */
	settings_flags.nameattr_path = NULL;
	settings_flags.keep_palette_map = settings_flags.embeds_source = false;
	settings_flags.width %= 4096;
	return !settings_flags.width || settings_flags.width >= PICTURE_WIDTH_MIN;
}

static void check_xml(struct output *out)
{
	struct buf text = { 0 };

	output_flush(out);
	if (out->write_errno || settings_flags.encoding)
		return;

	XML_Parser parser = XML_ParserCreate(NULL);
	text.len = (size_t)lseek(out->fd, 0, SEEK_CUR);
	text.data = xmalloc(text.len);
	fuzz_check(pread(out->fd, text.data, text.len, 0) == (ssize_t)text.len);
	fuzz_check(XML_Parse(parser, text.data, (int)text.len, true) == XML_STATUS_OK);
	XML_ParserFree(parser);
	buf_deinit(&text);
}

static void draw_profile(struct profile *profile, const struct settings *settings)
{
	const struct format *format = settings->format ? settings->format : &format_svg;
	struct output out;
	struct graph graph;
	struct error err;

	fuzz_open_output(&out);
	if (format->write_profile) {
		format->write_profile(profile, settings, &out, &err);
	} else {
		if (graph_init(&graph, profile, settings, format->content, &err) == 0) {
			format->write(&graph, &out);
			if (format == &format_svg)
				check_xml(&out);
		}
		graph_deinit(&graph);
	}
	output_discard(&out);
}

static void draw(struct str input, const struct fuzz_entry *entry)
{
	struct arena arena = { 0 };
	struct profile profile;
	struct error err;

	profile_init(&profile);
	if (apply_options(&input, &arena)) {
		struct folded_options options = { .order = settings_flags.flame_chart
								   ? ORDER_KEEP
								   : ORDER_MERGE };

		if (folded_read((char *[]){ fuzz_file(input), NULL }, &options, &profile, &err) ==
		    0)
			draw_profile(&profile, &settings_flags);
	}
	vec_deinit(&settings_flags.bases);
	search_deinit(&settings_flags.source_search);
	profile_deinit(&profile);
	arena_deinit(&arena);
}

const struct fuzz_entry fuzz_entries[] = {
	{ "side-files", "", read_side_files },
	{ "drawing", "tests/fuzz/inputs/stacks/* tests/golden/pcollapse/cases/*names.folded",
	  draw },
	{ 0 },
};
