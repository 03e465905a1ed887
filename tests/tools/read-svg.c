/*
 * read-svg boxes|text|profile FILE: reads a graph with expat, and fails unless it is well-formed.
 *   boxes     a line for each box: title, label, x, y, width, height and fill, between tabs
 *   text      each line of text outside the boxes
 *   profile   the embedded profile, as folded stacks
 */

#include <inttypes.h>

#include "lib/base/diag.h"
#include "lib/formats/expat.h"
#include "lib/formats/folded.h"
#include "lib/formats/packed.h"
#include "lib/io/fd.h"

struct reader {
	int depth, frames_depth;
	bool in_profile;
	struct buf characters, rect;
	struct buf boxes, text, profile;
};

static const char *attribute(const char **attributes, const char *name)
{
	for (; *attributes; attributes += 2) {
		if (strcmp(attributes[0], name) == 0)
			return attributes[1];
	}
	return "";
}

static void start_element(void *context, const char *tag, const char **attributes)
{
	static const char *const of_rect[] = { "x", "y", "width", "height", "fill" };
	struct reader *reader = context;

	reader->depth++;
	reader->characters.len = 0;
	reader->in_profile = strcmp(attribute(attributes, "id"), "pflame-profile") == 0;
	if (strcmp(attribute(attributes, "id"), "frames") == 0)
		reader->frames_depth = reader->depth;
	if (strcmp(tag, "rect") != 0)
		return;
	reader->rect.len = 0;
	for (size_t i = 0; i < ARRAY_LEN(of_rect); i++)
		buf_printf(&reader->rect, "\t%s", attribute(attributes, of_rect[i]));
}

static void end_element(void *context, const char *tag)
{
	struct reader *reader = context;
	const char *characters = buf_cstr(&reader->characters);
	bool is_title = strcmp(tag, "title") == 0, is_text = strcmp(tag, "text") == 0;

	if (reader->in_profile)
		buf_add(&reader->profile, buf_str(&reader->characters));
	else if (reader->frames_depth && is_title)
		buf_printf(&reader->boxes, "%s\t", characters);
	else if (reader->frames_depth && is_text)
		buf_printf(&reader->boxes, "%s%s\n", characters, buf_cstr(&reader->rect));
	else if ((is_title || is_text) && *characters)
		buf_printf(&reader->text, "%s\n", characters);
	reader->in_profile = false;
	if (reader->depth-- == reader->frames_depth)
		reader->frames_depth = 0;
}

static void add_characters(void *context, const char *characters, int len)
{
	buf_add(&((struct reader *)context)->characters, (struct str){ characters, (size_t)len });
}

static void parse(const char *path, struct reader *reader)
{
	XML_Parser parser = must_allocate(XML_ParserCreate(NULL));
	struct buf document = { 0 };

	if (read_whole_file(path, &document) < 0)
		diag_die("cannot read %s", path);
	XML_SetUserData(parser, reader);
	XML_SetElementHandler(parser, start_element, end_element);
	XML_SetCharacterDataHandler(parser, add_characters);
	if (XML_Parse(parser, document.data, (int)document.len, true) != XML_STATUS_OK)
		diag_die("%s:%" PRIu64 ": %s", path, XML_GetCurrentLineNumber64(parser),
			 XML_ErrorString(XML_GetErrorCode(parser)));
	XML_ParserFree(parser);
	buf_deinit(&document);
}

static void write_profile(struct str text, struct output *out)
{
	struct profile profile;
	struct error err;

	profile_init(&profile);
	if (packed_read(text, &profile, &err) < 0 || folded_write(&profile, out, &err) < 0)
		diag_die("%s", err.text);
	profile_deinit(&profile);
}

int main(int argc, char **argv)
{
	static struct reader reader;
	struct output out;
	struct error err;

	diag_init("read-svg", 1);
	if (argc != 3)
		diag_die("usage: read-svg boxes|text|profile FILE");
	parse(argv[2], &reader);
	if (output_open(&out, NULL, &err) < 0)
		diag_die("%s", err.text);
	if (strcmp(argv[1], "profile") == 0)
		write_profile(buf_str(&reader.profile), &out);
	else
		output_write(&out,
			     buf_str(strcmp(argv[1], "text") == 0 ? &reader.text : &reader.boxes));
	return output_commit(&out, &err) < 0;
}
