#include "flamegraph/model/nameattr.h"

#include <inttypes.h>

#include "flamegraph/model/charset.h"
#include "lib/base/diag.h"
#include "lib/input/input.h"
#include "lib/names/frame.h"

static void set(json_t *object, struct str key, struct str value)
{
	struct buf name = { 0 }, text = { 0 };

	buf_add(&name, key);
	charset_add_printable(&text, value, NULL);
	if (json_object_set_new(object, buf_cstr(&name), json_string(buf_cstr(&text))) < 0)
		out_of_memory();
	buf_deinit(&name);
	buf_deinit(&text);
}

static bool may_be_in_name(char c)
{
	return is_alpha(c) || is_digit(c) || c == '-' || c == '_' || c == '.';
}

/* Only prefixes that the graph declares, and nothing that would change a namespace. */
static bool is_attribute_name(struct str name)
{
	if (!str_cut_prefix(&name, STR("xlink:")))
		str_cut_prefix(&name, STR("xml:"));
	return str_all(name, may_be_in_name) && is_alpha(name.ptr[0]) &&
	       !str_equal(name, STR("xmlns"));
}

/* Adds markup's text, with the five entities of XML undone. */
static void add_unescaped(struct buf *buf, struct str text)
{
	static const char *const entities[] = { "&amp;", "&lt;", "&gt;", "&quot;", "&apos;" };

	while (text.len) {
		size_t i = 0;

		while (i < ARRAY_LEN(entities) && !str_cut_prefix(&text, str_from(entities[i])))
			i++;
		if (i < ARRAY_LEN(entities)) {
			buf_add_char(buf, "&<>\"'"[i]);
		} else {
			buf_add_char(buf, text.ptr[0]);
			text = str_skip(text, 1);
		}
	}
}

/* flamegraph.pl pastes values into its XML, so files written for it hold them escaped. */
static void set_from_markup(json_t *object, struct str key, struct str value)
{
	struct buf text = { 0 };

	add_unescaped(&text, value);
	set(object, key, buf_str(&text));
	buf_deinit(&text);
}

/* Reads `a="1" b='2' c=3`. */
static bool read_extras(json_t *object, struct str rest)
{
	while ((rest = str_trim(rest)).len) {
		if (!str_find_char(rest, '='))
			return false;

		struct str name = str_trim(str_split(&rest, '='));
		char end = ' ';

		rest = str_trim(rest);
		if (rest.len && (rest.ptr[0] == '"' || rest.ptr[0] == '\'')) {
			end = rest.ptr[0];
			rest = str_skip(rest, 1);
		}
		if (!is_attribute_name(name) || (end != ' ' && !str_find_char(rest, end)))
			return false;
		set_from_markup(object, name, str_split(&rest, end));
	}
	return true;
}

static bool is(struct str key, const char *text)
{
	return str_equal(key, str_from(text));
}

/* Returns what is wrong with the fields, or NULL. Any key that means nothing goes in *unknown. */
static const char *read_fields(json_t *object, struct str fields, struct str *unknown)
{
	struct str target = STR("_top"), link_extras = STR("");

	while (fields.len) {
		struct str value = str_trim(str_split(&fields, '\t'));
		struct str key = str_split(&value, '=');

		if (!value.len && !key.len)
			continue;
		if (is(key, "id") || is(key, "class") || is(key, "title"))
			set_from_markup(object, key, value);
		else if (is(key, "href"))
			set_from_markup(object, STR("xlink:href"), value);
		else if (is(key, "target"))
			target = value;
		else if (is(key, "a_extra"))
			link_extras = value;
		else if (!is(key, "g_extra"))
			*unknown = key;
		else if (!read_extras(object, value))
			return "expected NAME=\"VALUE\" pairs in g_extra";
	}
	if (!json_object_get(object, "xlink:href"))
		return NULL;
	set_from_markup(object, STR("target"), target);
	return read_extras(object, link_extras) ? NULL : "expected NAME=\"VALUE\" pairs in a_extra";
}

static bool starts_with_key(struct str text)
{
	static const char *const keys[] = { "id=",     "class=",   "title=",  "href=",
					    "target=", "g_extra=", "a_extra=" };

	for (size_t i = 0; i < ARRAY_LEN(keys); i++) {
		/* With quotes it is one of the pairs in g_extra or a_extra. */
		if (str_cut_prefix(&text, str_from(keys[i])))
			return !str_starts_with(text, STR("\"")) &&
			       !str_starts_with(text, STR("'"));
	}
	return false;
}

/* Where an editor or a terminal has turned the tabs into spaces, the keys show where they were. */
static struct str with_tabs(struct str line, struct buf *copy)
{
	if (str_find_char(line, '\t'))
		return line;
	copy->len = 0;
	buf_add(copy, line);
	for (size_t i = 0; i < line.len; i++) {
		if (line.ptr[i] == ' ' && starts_with_key(str_skip(line, i + 1)))
			copy->data[i] = '\t';
	}
	return buf_str(copy);
}

static int read_line(struct nameattr *table, struct input *in, struct str line, struct error *err)
{
	json_t *object = must_allocate(json_object());
	struct str fields = line, name = str_trim(str_split(&fields, '\t')), unknown = STR("");
	const char *problem = fields.len ? read_fields(object, fields, &unknown)
					 : "expected a name, a tab and then KEY=VALUE";

	if (problem) {
		json_decref(object);
		return input_reject(in, line, problem, err);
	}

	if (unknown.len && !table->has_unknown_keys) {
		table->has_unknown_keys = true;
		diag_warn(
			"%s:%" PRIu64
			": the key \"%.*s\" is ignored, as is any but id, class, title, href, target, g_extra and a_extra",
			in->name, in->line_number, STR_BRIEF(unknown));
	}

	uint32_t id = strtab_intern(&table->names, name);
	vec_extend(&table->objects, (size_t)id + 1);
	json_decref(table->objects.items[id]);
	table->objects.items[id] = object;
	return 0;
}

int nameattr_read(struct nameattr *table, const char *path, bool strict, struct error *err)
{
	struct buf copy = { 0 };
	struct input in;
	struct str line;
	int status;

	if (input_open(&in, path, strict, err) < 0)
		return -1;
	while ((status = input_line(&in, &line, err)) > 0) {
		line = str_trim_left(line);
		if (!line.len || line.ptr[0] == '#')
			continue;
		status = read_line(table, &in, with_tabs(line, &copy), err);
		if (status < 0)
			break;
	}
	if (status == 0)
		input_warn_of_rejects(&in);
	input_close(&in);
	buf_deinit(&copy);
	return status;
}

void nameattr_deinit(struct nameattr *table)
{
	vec_foreach (object, &table->objects)
		json_decref(*object);
	vec_deinit(&table->objects);
	strtab_deinit(&table->names);
}

json_t *nameattr_find(const struct nameattr *table, struct str frame)
{
	if (!table->objects.count)
		return NULL;

	uint32_t id = strtab_find(&table->names, frame);
	if (id == STRTAB_NONE)
		id = strtab_find(&table->names, frame_split(frame).name);
	return id == STRTAB_NONE ? NULL : table->objects.items[id];
}
