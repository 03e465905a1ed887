/* pflame: draws folded stacks as a flame graph. */
#include <strings.h>
#include <unistd.h>

#include "flamegraph/model/charset.h"
#include "flamegraph/model/format.h"
#include "lib/cli/tool.h"
#include "lib/formats/folded.h"

static const struct tool tool = {
	.name = "pflame",
	.summary = "Draws folded stacks as a flame graph: one SVG file, to open in a browser.\n"
		   "-o NAME.html gives a report to explore. A terminal gets the graph in text.\n"
		   "It also takes all the options of flamegraph.pl and inferno-flamegraph.\n",
	.examples =
		"  prec ./app | pcollapse --all --mark-inlined | pdemangle | pflame > flame.svg\n"
		"  pflame app.folded -o report.html\n"
		"  pflame --reverse --inverted app.folded -o callers.svg\n"
		"  pdelta --stable-names old.folded new.folded | pflame > diff.svg\n"
		"  prec ./app | pcollapse --time-order | pflame --flamechart > chart.svg\n",
	.options = { settings_option_table, folded_option_table },
};

static int draw(struct profile *profile, const struct settings *settings, struct output *out,
		struct error *err)
{
	const struct format *format = isatty(out->fd) ? &format_text : &format_svg;
	struct graph graph;

	if (settings->format)
		format = settings->format;
	if (format->write_profile)
		return format->write_profile(profile, settings, out, err);

	int status = graph_init(&graph, profile, settings, format->content, err);
	if (status == 0)
		format->write(&graph, out);
	graph_deinit(&graph);
	return status;
}

static void check_width(const struct settings *settings, const char *output_path)
{
	bool is_text = settings->format ? settings->format == &format_text
					: !output_path && isatty(STDOUT_FILENO);

	if (settings->width && settings->width < PICTURE_WIDTH_MIN && !is_text)
		tool_usage_error("--width %u: a picture needs at least %d pixels", settings->width,
				 PICTURE_WIDTH_MIN);
}

static bool is_named_html(const char *path)
{
	const char *extension = path ? strrchr(path, '.') : NULL;

	return extension &&
	       (strcasecmp(extension, ".html") == 0 || strcasecmp(extension, ".htm") == 0);
}

static void settle_html(struct settings *settings, const char *output_path)
{
	if (!settings->format && is_named_html(output_path))
		settings->format = &format_html;
	if (settings->embeds_source &&
	    (settings->format != &format_html || settings->no_javascript))
		tool_usage_error(
			"--source needs the HTML report, with its script; use -o report.html");
	if (!settings->embeds_source &&
	    (settings->source_search.dirs.count || settings->source_search.maps.count))
		tool_usage_error(
			"--source-dir and --path-map need --source, which embeds what they find");
}

static void decode_texts(struct settings *settings, struct arena *arena)
{
	const char **texts[] = { &settings->title, &settings->subtitle, &settings->notes,
				 &settings->count_name, &settings->name_type };
	struct buf text = { 0 };

	for (size_t i = 0; i < ARRAY_LEN(texts) && charset_is_legacy(settings->encoding); i++) {
		if (!*texts[i])
			continue;
		text.len = 0;
		charset_add_printable(&text, str_from(*texts[i]), settings->encoding);
		buf_add_char(&text, '\0');
		*texts[i] = arena_copy_str(arena, buf_str(&text)).ptr;
	}
	buf_deinit(&text);
}

int main(int argc, char **argv)
{
	struct arena arguments = { 0 };
	struct profile profile;
	struct output out;
	struct error err;

	settings_fix_single_dashes(argv, &arguments);

	struct tool_call call = tool_start(&tool, argc, argv);
	struct folded_options options = folded_flags;

	decode_texts(&settings_flags, &arguments);
	settle_html(&settings_flags, call.output_path);
	/* The report shows both the merged graph and, if the stacks have an order, the chart. */
	options.order = settings_flags.flame_chart              ? ORDER_KEEP
			: settings_flags.format == &format_html ? ORDER_FROM_META
								: ORDER_MERGE;
	options.keeps_times = settings_flags.format == &format_html;
	options.times_warning =
		"this graph leaves out the samples' times; -o report.html shows them";
	check_width(&settings_flags, call.output_path);
	tool_open_output(&out, call.output_path);
	profile_init(&profile);

	int status = folded_read(call.operands, &options, &profile, &err);
	/* Graphs embed the metadata, where a command that is not shown would stay unnoticed. */
	if (settings_flags.subtitle)
		meta_remove_everywhere(&profile.meta, "command");
	if (status == 0)
		status = draw(&profile, &settings_flags, &out, &err);
	profile_deinit(&profile);
	search_deinit(&settings_flags.source_search);
	arena_deinit(&arguments);
	return tool_finish(&out, status, &err);
}
