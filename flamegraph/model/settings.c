#include "flamegraph/model/settings.h"

#include "flamegraph/model/charset.h"
#include "flamegraph/model/format.h"
#include "flamegraph/model/palette.h"

const char *const theme_words[] = { "auto", "light", "dark", NULL };

struct settings settings_flags = {
	.factor = 1,
	/* Enough for the usual monospaced fonts, of which DejaVu Sans Mono is widest, at 0.602. */
	.font_width = 0.61,
	.palette = &palette_default,
	.background = { COLOR_NONE, COLOR_NONE },
	.search_color = 0xf07cf0,
	.stroke_color = COLOR_NONE,
	.ui_color = COLOR_NONE,
};

static int set_format(const char *value, void *format, struct error *err)
{
	return format_find(value, format, err);
}

static int set_palette(const char *value, void *palette, struct error *err)
{
	return palette_find(value, palette, err);
}

static int set_background(const char *value, void *background, struct error *err)
{
	return background_parse(value, background, err);
}

static int set_color(const char *value, void *target, struct error *err)
{
	return color_parse(str_from(value), target) ? 0 : error_set(err, "expected #rrggbb");
}

static int set_stroke(const char *value, void *target, struct error *err)
{
	*(color *)target = COLOR_NONE;
	return strcmp(value, "none") == 0 ? 0 : set_color(value, target, err);
}

static int set_theme(const char *value, void *theme, struct error *err)
{
	int choice = option_choose(value, theme_words, err);

	*(enum theme *)theme = choice;
	return choice < 0 ? -1 : 0;
}

static int set_sort(const char *value, void *by_weight, struct error *err)
{
	int choice = option_choose(value, (const char *[]){ "name", "weight", NULL }, err);

	*(bool *)by_weight = choice == 1;
	return choice < 0 ? -1 : 0;
}

static int shade_by_ends(const char *value, void *shading, struct error *err)
{
	*(enum shading *)shading = SHADE_BY_ENDS;
	return 0;
}

static int shade_at_random(const char *value, void *shading, struct error *err)
{
	/* --hash wins in flamegraph.pl, in either order. */
	if (*(enum shading *)shading != SHADE_BY_ENDS)
		*(enum shading *)shading = SHADE_AT_RANDOM;
	return 0;
}

static int set_min_width(const char *value, void *target, struct error *err)
{
	struct str text = str_from(value);
	bool is_percent = str_cut_suffix(&text, STR("%"));
	struct weight number;

	if (weight_parse(text, &number) != WEIGHT_VALID)
		return error_set(err, "expected pixels, such as 0.5, or a share, such as 0.1%%");
	*(struct min_width *)target =
		(struct min_width){ true, is_percent, weight_to_double(number) };
	return 0;
}

static int set_total(const char *value, void *total, struct error *err)
{
	if (weight_parse(str_from(value), total) != WEIGHT_VALID)
		return error_set(err, "expected a weight");
	return 0;
}

static int set_size(const char *value, uint32_t least, uint32_t *size, struct error *err)
{
	if (option_count(value, size, err) < 0 || *size < least || *size > WIDTH_MAX)
		return error_set(err, "expected a whole number from %u to %d", least, WIDTH_MAX);
	return 0;
}

static int set_width(const char *value, void *width, struct error *err)
{
	return set_size(value, TEXT_WIDTH_MIN, width, err);
}

static int set_row_height(const char *value, void *pixels, struct error *err)
{
	return set_size(value, 1, pixels, err);
}

static int set_font_measure(const char *value, void *target, struct error *err)
{
	double *measure = target;

	if (option_positive(value, measure, err) < 0 || *measure < 0.1 || *measure > 1000)
		return error_set(err, "expected a number from 0.1 to 1000");
	return 0;
}

static int set_encoding(const char *value, void *encoding, struct error *err)
{
	*(const char **)encoding = *value ? value : NULL;
	return *value ? charset_check(value, err) : 0;
}

#define SET(field) &settings_flags.field

/* Rows without help are for the scripts of flamegraph.pl's and inferno's users: see the manual. */
const struct option_spec settings_option_table[] = {
	{ "title", 0, "TEXT", "the heading", option_string, SET(title) },
	{ "subtitle", 0, "TEXT", "a second line, in place of the profiled command", option_string,
	  SET(subtitle) },
	{ "countname", 0, "TEXT", "show weights as plain numbers of this", option_string,
	  SET(count_name) },
	{ "sort", 0, "name|weight", "the order of callees, left to right", set_sort,
	  SET(sort_by_weight) },
	{ "inverted", 'i', NULL, "put the root on top: an icicle graph", option_true,
	  SET(inverted) },
	{ "reverse", 0, NULL, "merge stacks from their leaves", option_true, SET(reverse) },
	{ "flamechart", 0, NULL, "keep the input's order, left to right", option_true,
	  SET(flame_chart) },
	{ "negate", 0, NULL, "in a differential, take the first column for the run after",
	  option_true, SET(negate) },
	{ "base", 0, "NAME", "keep stacks with this frame, and start them there", option_append,
	  SET(bases) },
	{ "width", 0, "N", "pixels, or columns of text; by default the window's", set_width,
	  SET(width) },
	{ "minwidth", 0, "N[%]", "leave out boxes under N pixels, or N% of the whole",
	  set_min_width, SET(min_width) },
	{ "full-height", 0, NULL, "do not cut thin towers", option_true, SET(full_height) },
	{ "theme", 0, "THEME", "auto (as the reader's system), light or dark", set_theme,
	  SET(theme) },
	{ "colors", 'c', "PALETTE", "hot, mem, io, java, js, rust, python, blue and more",
	  set_palette, SET(palette) },
	{ "format", 0, "FORMAT", "svg, html, or text (the default on a terminal)", set_format,
	  SET(format) },
	{ "source", 0, NULL, "in HTML, embed the source lines that have a cost", option_true,
	  SET(embeds_source) },
	{ "source-dir", 0, "DIR", "look for source files under DIR too", option_source_dir,
	  SET(source_search.dirs) },
	{ "path-map", 0, "OLD=NEW", "read source paths that start with OLD from NEW",
	  option_path_map, SET(source_search.maps) },

	{ "notes", 0, "TEXT", NULL, option_string, SET(notes) },
	{ "encoding", 0, "NAME", NULL, set_encoding, SET(encoding) },
	{ "nametype", 0, "TEXT", NULL, option_string, SET(name_type) },
	{ "nameattr", 0, "FILE", NULL, option_string, SET(nameattr_path) },
	{ "total", 0, "WEIGHT", NULL, set_total, SET(total) },
	{ "factor", 0, "NUMBER", NULL, option_positive, SET(factor) },
	{ "height", 0, "PIXELS", NULL, set_row_height, SET(row_height) },
	{ "fonttype", 0, "FAMILY", NULL, option_string, SET(font_family) },
	{ "fontsize", 0, "PIXELS", NULL, set_font_measure, SET(font_size) },
	{ "fontwidth", 0, "RATIO", NULL, set_font_measure, SET(font_width) },
	{ "truncate-text-right", 0, NULL, NULL, option_true, SET(truncate_right) },
	/* As an abbreviation, this common spelling would also fit --colordiffusion. */
	{ "color", 0, "PALETTE", NULL, set_palette, SET(palette) },
	{ "bgcolors", 0, "COLOR", NULL, set_background, SET(background) },
	{ "search-color", 0, "COLOR", NULL, set_color, SET(search_color) },
	{ "stroke-color", 0, "COLOR", NULL, set_stroke, SET(stroke_color) },
	{ "uicolor", 0, "COLOR", NULL, set_color, SET(ui_color) },
	{ "colordiffusion", 0, NULL, NULL, option_true, SET(color_by_width) },
	{ "hash", 0, NULL, NULL, shade_by_ends, SET(shading) },
	{ "random", 0, NULL, NULL, shade_at_random, SET(shading) },
	{ "cp", 0, NULL, NULL, option_true, SET(keep_palette_map) },
	{ "no-javascript", 0, NULL, NULL, option_true, SET(no_javascript) },
	{ "pretty-xml", 0, NULL, NULL, option_true, SET(pretty_xml) },
	{ "deterministic", 0, NULL, NULL, option_ignore, NULL },
	{ "no-sort", 0, NULL, NULL, option_ignore, NULL },
	{ "verbose", 'v', NULL, NULL, option_ignore, NULL },
	{ 0 },
};

static const struct option_spec *find_long_option(struct str name)
{
	for (const struct option_spec *spec = settings_option_table; spec->name; spec++) {
		if (str_equal(name, str_from(spec->name)))
			return spec;
	}
	return NULL;
}

void settings_fix_single_dashes(char **argv, struct arena *arena)
{
	for (argv++; *argv && strcmp(*argv, "--") != 0; argv++) {
		struct str word = str_from(*argv), rest = word;

		if (!str_cut_prefix(&rest, STR("-")))
			continue;

		bool has_both_dashes = str_cut_prefix(&rest, STR("-"));
		const struct option_spec *spec = find_long_option(str_split(&rest, '='));
		if (!spec)
			continue;
		if (!has_both_dashes) {
			*argv = arena_alloc(arena, word.len + 2);
			**argv = '-';
			memcpy(*argv + 1, word.ptr, word.len + 1);
		}
		if (spec->value_name && !str_find_char(word, '=') && argv[1])
			argv++;
	}
}
