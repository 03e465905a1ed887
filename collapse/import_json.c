#include "collapse/import_json.h"

#include <inttypes.h>
#include <stdio.h>

#include "lib/base/host.h"
#include "lib/encoding/exchange.h"
#include "lib/input/signatures.h"

/*
 * Profiles grow up to seventeen times as they are parsed. Most pack to a twentieth, but one that
 * lists each sample of a steady loop packs as well as a bomb does.
 */
#define PARSED_GROWTH_MAX 2048
#define HARMLESS_COST ((uint64_t)1 << 30)

static void count_lines(struct input *in, struct str text)
{
	for (const char *at; (at = str_find_char(text, '\n')); in->line_number++)
		text = str_between(at + 1, str_end(text));
}

/* Takes one object off *text. */
static int read_document(struct input *in, struct str *text, struct sink *sink,
			 document_reader *read, struct error *err)
{
	const char *start = text->ptr;
	struct arena arena = { 0 };
	struct json_node document;
	int status = json_tree_parse(text, &arena, &document, err);

	count_lines(in, str_between(start, text->ptr));
	if (status < 0) {
		error_format(err, "cannot read the JSON: %s; is the file cut short or damaged?",
			     err->text);
		input_locate_error(in, err);
	} else if (read(&document, sink, err) < 0) {
		status = error_set(err, "%s: %s", in->name, err->text);
	}
	arena_deinit(&arena);
	return status;
}

static int reject_lines(struct input *in, struct str text, struct error *err)
{
	while (text.len) {
		struct str whole = str_split(&text, '\n'), line = str_trim(whole);

		if (line.len && line.ptr[0] != '#' &&
		    input_reject(in, line, "expected a JSON object", err) < 0)
			return -1;
		in->line_number += str_end(whole) < text.ptr;
	}
	return 0;
}

static int check_cost(const struct input *in, struct str text, struct error *err)
{
	uint64_t cost = json_tree_cost(text);

	if (cost > HARMLESS_COST && input_check_growth(in, cost, PARSED_GROWTH_MAX, err) < 0)
		return -1;
	if (cost <= host_memory_size())
		return 0;
	return error_set(err,
			 "%s: this JSON needs about %" PRIu64
			 " MB of memory, more than the machine has; record for a shorter time",
			 in->name, cost / 1000000);
}

int import_json_meta(const struct json_node *object, struct meta *meta, struct error *err)
{
	struct str given = json_node_source(json_node_get(object, EXCHANGE_META_KEY));

	if (!given.len)
		return 0;

	char *line = xasprintf("# pflame %.*s", (int)given.len, given.ptr);
	enum meta_status status = meta_join_line(meta, str_from(line), err);

	free(line);
	return status == META_JOINED ? 0 : -1;
}

struct weight import_json_weight(long double number)
{
	struct weight weight = weight_of((uint64_t)number);
	char text[64];

	if (number != (long double)weight.whole) {
		/* A double is good for 15 digits, and the rest is noise. */
		snprintf(text, sizeof(text), "%.15Lg", number);
		weight_parse(str_from(text), &weight);
	}
	return weight;
}

int import_json(struct input *in, struct sink *sink, document_reader *read, struct error *err)
{
	struct str text, json;

	if (input_read_all(in, &text, err) < 0 || check_cost(in, text, err) < 0)
		return -1;
	json_tree_replace_surrogates(in->buffer.data, in->buffer.len);
	in->line_number = 1;
	while ((json = signature_find_json(text)).len) {
		if (reject_lines(in, str_between(text.ptr, json.ptr), err) < 0)
			return -1;
		text = json;
		if (read_document(in, &text, sink, read, err) < 0)
			return -1;
	}
	return reject_lines(in, text, err);
}
