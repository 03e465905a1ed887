#include "record/import/oprofile/oprofile_name.h"

/* Leaves what precedes the separator in *text. */
static bool split_at(struct str *text, struct str separator, struct str *after)
{
	const char *found = str_find(*text, separator);

	if (!found)
		return false;
	*after = str_between(found + separator.len, str_end(*text));
	*text = str_between(text->ptr, found);
	return true;
}

static bool parse_region(struct str region, struct oprofile_image_name *ret)
{
	ret->region = region;
	return str_to_u64(str_split(&region, '.'), &ret->tgid) &&
	       str_cut_prefix(&region, STR("0x")) &&
	       str_hex_to_u64(str_split(&region, '.'), &ret->start);
}

static bool parse_image(struct str text, struct oprofile_image_name *ret)
{
	struct str region;

	*ret = (struct oprofile_image_name){ .region = STR("") };
	if (str_cut_prefix(&text, STR("{root}")) || str_cut_prefix(&text, STR("{kern}/"))) {
		ret->path = text;
		return text.len > 0;
	}
	if (!str_cut_prefix(&text, STR("{anon")) || !split_at(&text, STR("}/"), &region))
		return false;
	str_cut_prefix(&text, STR(":"));
	ret->path = text;
	return parse_region(region, ret);
}

static bool parse_id(struct str field, uint32_t *ret)
{
	uint64_t id = OPROFILE_ALL;

	if (!str_equal(field, STR("all")) && (!str_to_u64(field, &id) || id > UINT32_MAX))
		return false;
	*ret = (uint32_t)id;
	return true;
}

static bool parse_spec(struct str spec, struct oprofile_name *ret)
{
	ret->spec = spec;
	ret->event = str_split(&spec, '.');
	if (!ret->event.len || !str_to_u64(str_split(&spec, '.'), &ret->count) ||
	    ret->count > UINT32_MAX || !str_to_u64(str_split(&spec, '.'), &ret->unit_mask) ||
	    !spec.len)
		return false;
	ret->event_spec = str_between(ret->spec.ptr, spec.ptr - 1);
	return parse_id(str_split(&spec, '.'), &ret->tgid) &&
	       parse_id(str_split(&spec, '.'), &ret->tid) && parse_id(spec, &ret->cpu);
}

bool oprofile_name_parse(struct str path, struct oprofile_name *ret)
{
	struct str spec = str_basename(path), image, callee;
	struct oprofile_image_name program;

	*ret = (struct oprofile_name){ 0 };
	if (spec.len == path.len || !parse_spec(spec, ret))
		return false;
	path.len -= spec.len + 1;
	if (!split_at(&path, STR("/{dep}/"), &image) || !parse_image(path, &program))
		return false;
	ret->program = program.path;
	ret->has_arcs = split_at(&image, STR("/{cg}/"), &callee);
	return parse_image(image, &ret->image) &&
	       (!ret->has_arcs || parse_image(callee, &ret->callee));
}
