/* pflame's own SVG graphs and HTML reports, which carry their whole profile. */
#include "collapse/import.h"
#include "lib/formats/packed.h"

#define NO_PROFILE_TEXT                                                                           \
	"this SVG, HTML or XML file has no embedded profile: pflame did not draw it, it was cut " \
	"short, or an optimiser removed its <metadata>; use the folded stacks that it was drawn from"

/* zlib can give 1,032 bytes for one, and a byte is 4/3 of base64's. */
#define UNPACKED_PER_DIGIT_MAX 774
/* Only a bomb inside a bomb comes near: a true profile, once deflated, packs little further. */
#define UNPACKED_GROWTH_MAX 2048

/* Takes the text before the mark, and drops the mark. Without one, all is dropped. */
static bool take_until(struct str *rest, struct str mark, struct str *taken)
{
	const char *found = str_find(*rest, mark);

	*taken = found ? str_between(rest->ptr, found) : *rest;
	*rest = str_skip(*rest, taken->len + (found ? mark.len : 0));
	return found != NULL;
}

static bool is_element(struct str tag, struct str name)
{
	/* An editor may give SVG's elements a prefix. */
	str_cut_prefix(&tag, STR("svg:"));
	return str_cut_prefix(&tag, name) && (!tag.len || !is_name_char(*tag.ptr));
}

static bool holds_profile(struct str tag)
{
	return (is_element(tag, STR("metadata")) || is_element(tag, STR("script"))) &&
	       (str_find(tag, STR("id=\"" PACKED_ELEMENT_ID "\"")) ||
		str_find(tag, STR("id='" PACKED_ELEMENT_ID "'")));
}

/*
 * Moves to the next profile's text. HTML is not XML, so expat cannot do this. Comments and scripts
 * are skipped because they alone may hold a '<' that starts no tag.
 */
static bool find_profile(struct str *rest)
{
	struct str text;

	while (take_until(rest, STR("<"), &text)) {
		if (str_cut_prefix(rest, STR("!--")))
			take_until(rest, STR("-->"), &text);
		else if (str_cut_prefix(rest, STR("![CDATA[")))
			take_until(rest, STR("]]>"), &text);
		else if (take_until(rest, STR(">"), &text) && holds_profile(text))
			return true;
		else if (is_element(text, STR("script")) && !str_ends_with(text, STR("/")))
			take_until(rest, STR("</script"), &text);
	}
	return false;
}

/* Editors write the line ends of long texts as character references. */
static void add_without_references(struct buf *base64, struct str text)
{
	while (text.len) {
		buf_add(base64, str_split(&text, '&'));
		str_split(&text, ';');
	}
}

static int take_base64(struct str *rest, struct buf *base64, struct error *err)
{
	struct str text;

	while (take_until(rest, STR("<"), &text)) {
		add_without_references(base64, text);
		if (!str_cut_prefix(rest, STR("!--")))
			return 0;
		take_until(rest, STR("-->"), &text);
	}
	return error_set(err, "the file ends within its embedded profile; copy it again");
}

static int add_profile(const struct input *in, struct str base64, struct sink *sink,
		       struct error *err)
{
	uint64_t size_max = (uint64_t)base64.len * UNPACKED_PER_DIGIT_MAX;
	struct profile profile;

	if (size_max > INPUT_HARMLESS_MEMORY &&
	    input_check_growth(in, size_max, UNPACKED_GROWTH_MAX, err) < 0)
		return -1;
	profile_init(&profile);

	int status = packed_read(base64, &profile, err);
	if (status == 0)
		status = import_profile(sink, &profile, err);
	profile_deinit(&profile);
	return status < 0 ? error_set(err, "%s: %s", in->name, err->text) : 0;
}

static int add_next_profile(const struct input *in, struct str *rest, struct sink *sink,
			    struct error *err)
{
	struct buf base64 = { 0 };
	int status = take_base64(rest, &base64, err) < 0
			     ? error_set(err, "%s: %s", in->name, err->text)
			     : add_profile(in, buf_str(&base64), sink, err);

	buf_deinit(&base64);
	return status;
}

/* A page may hold several graphs, and so do files that were joined with cat. */
static int read_graph(struct input *in, struct sink *sink, struct error *err)
{
	struct str rest;

	if (input_read_all(in, &rest, err) < 0)
		return -1;
	if (!find_profile(&rest))
		return error_set(err, "%s: " NO_PROFILE_TEXT, in->name);
	do {
		if (add_next_profile(in, &rest, sink, err) < 0)
			return -1;
	} while (find_profile(&rest));
	return 0;
}

const struct format format_graph = { .name = "a graph from pflame",
				     .content = CONTENT_GRAPH,
				     .read = read_graph };
