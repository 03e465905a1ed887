#include "flamegraph/model/palette.h"

#include <math.h>

#include "lib/base/hash.h"
#include "lib/profile/heap.h"

/* A name's first shade goes from `from` to `to`, and its second adds up to `spread`. */
struct family {
	color from, to, spread;
};

/* The ranges that users of flamegraph.pl know by these names. */
static const struct family hot = { 0xcd0000, 0xcde600, 0x320037 };
static const struct family mem = { 0x00be00, 0x00bed2, 0x003200 };
static const struct family io = { 0x5050be, 0x8c8cbe, 0x000037 };
static const struct family red = { 0xc83232, 0xff8282, 0 };
static const struct family green = { 0x32c832, 0x6eff6e, 0 };
static const struct family blue = { 0x5050cd, 0x8c8cff, 0 };
static const struct family aqua = { 0x32a5a5, 0x6edcdc, 0 };
static const struct family yellow = { 0xafaf32, 0xe6e646, 0 };
static const struct family purple = { 0xbe50be, 0xff8cff, 0 };
static const struct family orange = { 0xbe5a00, 0xff9b00, 0 };

/* All are light enough for dark labels, and differ in lightness as well as in hue. */
static const struct family by_kind[KIND_COUNT] = {
	[KIND_PLAIN] = { 0xe8704a, 0xefb83c, 0x100c18 },
	[KIND_INLINED] = { 0xf2cdb0, 0xf4e2a8, 0x080810 },
	[KIND_JIT] = { 0x62bc80, 0xa0d068, 0x0c0c10 },
	[KIND_KERNEL] = { 0x8c9cec, 0xb0a4ec, 0x0c100c },
	[KIND_WAKER] = { 0x50bcc0, 0x80d8d4, 0x080808 },
	[KIND_OFF_CPU] = { 0x7cc0f0, 0x7cc0f0, 0 },
	[KIND_UNNAMED] = { 0xc09c88, 0xccac94, 0 },
	[KIND_MARKER] = { 0xb6bdc7, 0xb6bdc7, 0 },
	[KIND_PYTHON] = { 0xdc94d0, 0xecb0e0, 0x080c08 },
};

/* In the default palette, memory is green where time is orange. */
static const struct family memory_by_kind[KIND_COUNT] = {
	[KIND_PLAIN] = { 0x3cb48c, 0x84cc58, 0x0c1018 },
	[KIND_INLINED] = { 0xb4e4d0, 0xd4ecb4, 0x080808 },
	[KIND_JIT] = { 0xe0b040, 0xe8cc58, 0x0c0c10 },
	[KIND_UNNAMED] = { 0x94ac9c, 0xa8bca4, 0 },
};

static bool holds(const struct name *name, const char *part)
{
	return str_find(name->text, str_from(part)) != NULL;
}

static bool starts_with_any(struct str text, const char *const *prefixes)
{
	for (; *prefixes; prefixes++) {
		if (str_starts_with(text, str_from(*prefixes)))
			return true;
	}
	return false;
}

static const struct family *choose_by_kind(const struct name *name)
{
	return &by_kind[name->kind];
}

static const struct family *choose_for_memory(const struct name *name)
{
	return memory_by_kind[name->kind].from ? &memory_by_kind[name->kind] : choose_by_kind(name);
}

/* For the frames that run beneath a language's own. */
static const struct family *choose_for_runtime(const struct name *name)
{
	if (name->kind == KIND_KERNEL)
		return &orange;
	return holds(name, "::") ? &yellow : &red;
}

static const struct family *choose_for_java(const struct name *name)
{
	static const char *const packages[] = { "java/", "javax/", "jdk/", "net/", "org/",
						"com/",  "io/",    "sun/", NULL };
	struct str class = name->text;

	str_cut_prefix(&class, STR("L"));
	if (name->kind == KIND_INLINED)
		return &aqua;
	if (name->kind == KIND_JIT || starts_with_any(class, packages) || holds(name, ":::"))
		return &green;
	return choose_for_runtime(name);
}

static const struct family *choose_for_js(const struct name *name)
{
	const char *slash = str_find_char(name->text, '/');

	if (name->kind == KIND_JIT)
		return slash ? &green : &aqua;
	if (name->kind == KIND_KERNEL || holds(name, "::"))
		return choose_for_runtime(name);
	if (slash && str_find(str_between(slash, str_end(name->text)), STR(".js")))
		return &green;
	if (holds(name, ":"))
		return &aqua;
	return str_all(name->text, is_blank) ? &green : &red;
}

static const struct family *choose_for_perl(const struct name *name)
{
	if (!holds(name, "::") && (holds(name, "Perl") || holds(name, ".pl")))
		return &green;
	return choose_for_runtime(name);
}

static bool may_be_in_version(char c)
{
	return is_digit(c) || c == '.';
}

static const struct family *choose_for_python(const struct name *name)
{
	static const char *const built_in[] = { "<built-in", "<method", "<frozen", NULL };
	bool is_standard = starts_with_any(name->text, built_in);

	if (holds(name, "site-packages"))
		return &aqua;
	for (struct str rest = name->text; rest.len;) {
		struct str folder = str_split(&rest, '/');

		if (str_cut_prefix(&folder, STR("python")) ||
		    str_cut_prefix(&folder, STR("Python")))
			is_standard |= !folder.len || str_all(folder, may_be_in_version);
	}
	return is_standard ? &yellow : &red;
}

static const struct family *choose_for_rust(const struct name *name)
{
	static const char *const standard[] = { "core::", "std::", "alloc::", NULL };
	struct str path = frame_split(name->raw).name;

	str_cut_prefix(&path, STR("<"));
	/* GenFuture wraps the program's own async functions. */
	if (starts_with_any(path, standard) && !holds(name, "::GenFuture<"))
		return &orange;
	return holds(name, "::") ? &aqua : &yellow;
}

static const struct family *choose_for_chain(const struct name *name)
{
	return name->kind == KIND_WAKER ? &aqua : &blue;
}

const struct palette palette_default = { .name = "default", .choose = choose_by_kind };

static const struct palette palette_memory = { .name = "default", .choose = choose_for_memory };

const struct palette *palette_for(const struct palette *chosen, const struct meta *meta)
{
	bool is_memory = meta_text_is(meta, "unit", "bytes") || heap_is_profile(meta);

	return chosen == &palette_default && is_memory ? &palette_memory : chosen;
}

static const struct palette classic_palettes[] = {
	{ "hot", "yellow", .family = &hot },
	{ "mem", "green", .family = &mem },
	{ "io", "blue", .family = &io },
	{ "wakeup", "blue", .family = &aqua },
	{ "chain", "blue", .choose = choose_for_chain, .has_waker_chains = true },
	{ "java", "yellow", .choose = choose_for_java },
	{ "js", "yellow", .choose = choose_for_js },
	{ "perl", "yellow", .choose = choose_for_perl },
	{ "python", "yellow", .choose = choose_for_python },
	{ "rust", "yellow", .choose = choose_for_rust },
	{ "red", "grey", .family = &red },
	{ "green", "grey", .family = &green },
	{ "blue", "grey", .family = &blue },
	{ "aqua", "grey", .family = &aqua },
	{ "yellow", "grey", .family = &yellow },
	{ "purple", "grey", .family = &purple },
	{ "orange", "grey", .family = &orange },
};

int palette_find(const char *name, const struct palette **ret, struct error *err)
{
	const char *choices[ARRAY_LEN(classic_palettes) + 2] = { palette_default.name };

	for (size_t i = 0; i < ARRAY_LEN(classic_palettes); i++)
		choices[i + 1] = classic_palettes[i].name;

	int choice = option_choose(name, choices, err);
	if (choice < 0)
		return -1;
	*ret = choice ? &classic_palettes[choice - 1] : &palette_default;
	return 0;
}

/* Few enough shades for the viewer's table of colours to compress well. */
#define FIRST_SHADES 32
#define SECOND_SHADES 4
#define END_LEN 3

static color shade(const struct family *family, double first, double second)
{
	return color_mix(family->from, family->to, first) + color_mix(0, family->spread, second);
}

color palette_color(const struct palette *palette, const struct name *name, enum shading shading,
		    uint64_t seed)
{
	const struct family *family = palette->choose ? palette->choose(name) : palette->family;
	struct str function = frame_split(name->raw).name;
	uint64_t first, second;

	if (name->kind == KIND_MARKER || name->kind == KIND_OFF_CPU)
		family = &by_kind[name->kind];
	if (shading == SHADE_BY_ENDS) {
		size_t len = function.len < END_LEN ? function.len : END_LEN;

		first = hash_str(str_take(function, len));
		second = hash_str(str_skip(function, function.len - len));
	} else {
		first = XXH3_64bits_withSeed(function.ptr, function.len,
					     shading == SHADE_AT_RANDOM ? seed : 0);
		second = first / FIRST_SHADES;
	}
	return shade(family, (double)(first % FIRST_SHADES) / (FIRST_SHADES - 1),
		     (double)(second % SECOND_SHADES) / (SECOND_SHADES - 1));
}

color palette_legend_color(const struct palette *palette, enum name_kind kind)
{
	return shade(palette->choose(&(struct name){ .kind = kind }), 0.5, 0.5);
}

color palette_heat(double share)
{
	/* The root spreads out the narrow boxes, which are most. */
	return color_mix(0xffe4c4, 0xff5040, sqrt(share));
}
