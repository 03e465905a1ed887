/* What the command line asks of a graph. A text that was not given is NULL, and a size 0. */
#pragma once

#include "flamegraph/model/color.h"
#include "lib/base/arena.h"
#include "lib/base/weight.h"
#include "lib/cli/options.h"
#include "lib/input/source.h"

/* Of --width: in columns for text, and otherwise in pixels. */
#define TEXT_WIDTH_MIN 10
#define PICTURE_WIDTH_MIN 50
#define WIDTH_MAX 1000000

enum theme {
	THEME_AUTO,
	THEME_LIGHT,
	THEME_DARK,
};

extern const char *const theme_words[];

/* How a name picks its shade within a palette. */
enum shading {
	SHADE_BY_NAME,
	SHADE_BY_ENDS,
	SHADE_AT_RANDOM,
};

struct min_width {
	bool is_given, is_percent;
	double value;
};

struct settings {
	const struct format *format;
	const char *title, *subtitle, *notes, *encoding;
	const char *count_name, *name_type, *nameattr_path;
	struct weight total;
	double factor;

	string_list bases;
	bool reverse, inverted, flame_chart, sort_by_weight, full_height;
	bool negate;
	struct min_width min_width;
	uint32_t width, row_height;

	const char *font_family;
	double font_size, font_width;
	bool truncate_right;

	const struct palette *palette;
	enum shading shading;
	enum theme theme;
	struct background background;
	color search_color, stroke_color, ui_color;
	bool keep_palette_map, color_by_width;

	bool no_javascript, pretty_xml;

	bool embeds_source;
	struct search source_search;
};

/* The options, which set settings_flags. */
extern const struct option_spec settings_option_table[];
extern struct settings settings_flags;

/*
 * Gives a second dash to arguments such as -title=x, as flamegraph.pl takes those too. The new
 * strings live in the arena.
 */
void settings_fix_single_dashes(char **argv, struct arena *arena);
