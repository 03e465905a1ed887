#include "collapse/import_json.h"

#include <inttypes.h>
#include <stdio.h>

#include "lib/base/host.h"
#include "lib/encoding/exchange.h"
#include "lib/encoding/json_text.h"
#include "lib/input/signatures.h"

/*
 * Profiles grow up to twenty times as they are parsed. Most pack to a twentieth, but one that lists
 * each sample of a steady loop packs as well as a bomb does.
 */
#define PARSED_GROWTH_MAX 2048
#define HARMLESS_COST ((uint64_t)1 << 30)

static void count_lines(struct input *in, struct str text)
{
	for (size_t i = 0; i < text.len; i++)
		in->line_number += text.ptr[i] == '\n';
}

/* Takes one object off *text. */
static int read_document(struct input *in, struct str *text, struct sink *sink,
			 document_reader *read, struct error *err)
{
	json_error_t problem;
	json_t *document =
		json_loadb(text->ptr, text->len, JSON_DISABLE_EOF_CHECK | JSON_ALLOW_NUL, &problem);

	if (!document) {
		in->line_number += problem.line > 0 ? problem.line - 1 : 0;
		error_format(err, "cannot read the JSON: %s; is the file cut short or damaged?",
			     problem.text);
		return input_locate_error(in, err);
	}

	int status = read(document, sink, err);
	json_decref(document);
	count_lines(in, str_take(*text, problem.position));
	*text = str_skip(*text, problem.position);
	return status < 0 ? error_set(err, "%s: %s", in->name, err->text) : 0;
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
	uint64_t cost = json_text_parse_cost(text);

	if (cost > HARMLESS_COST && input_check_growth(in, cost, PARSED_GROWTH_MAX, err) < 0)
		return -1;
	if (cost <= host_memory_size())
		return 0;
	return error_set(err,
			 "%s: this JSON needs about %" PRIu64
			 " MB of memory, more than the machine has; record for a shorter time",
			 in->name, cost / 1000000);
}

int import_json_meta(const json_t *object, struct meta *meta, struct error *err)
{
	const json_t *given = json_object_get(object, EXCHANGE_META_KEY);

	if (!json_is_object(given))
		return 0;

	char *json = must_allocate(json_dumps(given, JSON_COMPACT));
	char *line = xasprintf("# pflame %s", json);
	enum meta_status status = meta_join_line(meta, str_from(line), err);

	free(line);
	free(json);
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
	json_text_make_parsable((char *)text.ptr, text.len);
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
