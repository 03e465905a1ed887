/* d3-flame-graph's tree of { name, children, value }, where a value includes the children's. */
#include "filters/pexport/export.h"
#include "lib/encoding/json_text.h"

struct writer {
	struct output *out;
	struct buf openings; /* for each name, the text that starts its node */
	size_t *starts;      /* of each opening, and then the end of the last */
	bool follows_sibling;
};

static void enter(void *context, uint32_t name)
{
	struct writer *writer = context;
	const char *text = writer->openings.data;

	if (writer->follows_sibling)
		buf_add_char(&writer->out->buf, ',');
	output_write(writer->out,
		     str_between(text + writer->starts[name], text + writer->starts[name + 1]));
	writer->follows_sibling = false;
}

static void leave(void *context, uint32_t name, struct weight self, struct weight total)
{
	struct writer *writer = context;
	struct buf *buf = &writer->out->buf;

	buf_add(buf, STR("],\"value\":"));
	weight_format(buf, total);
	buf_add_char(buf, '}');
	writer->follows_sibling = true;
}

static void write_json(const struct exporter *exporter)
{
	size_t count = exporter->outline.names.count;
	struct writer writer = { .out = exporter->out,
				 .starts = xcalloc(count + 1, sizeof(size_t)) };
	struct buf *buf = &exporter->out->buf;

	for (size_t i = 0; i < count; i++) {
		buf_add(&writer.openings, STR("{\"name\":"));
		json_text_add_string(&writer.openings, exporter->outline.names.items[i]);
		buf_add(&writer.openings, STR(",\"children\":["));
		writer.starts[i + 1] = writer.openings.len;
	}
	buf_add(buf, STR("{\"name\":\"root\",\"value\":"));
	weight_format(buf, exporter->total);
	buf_add(buf, STR(",\"unit\":"));
	json_text_add_string(buf, str_from(export_unit(exporter)));
	if (meta_exists(&exporter->profile->meta)) {
		buf_add(buf, STR(",\"pflame\":"));
		export_add_meta(exporter, buf);
	}
	buf_add(buf, STR(",\"children\":["));
	export_walk(exporter, &(struct export_visitor){ enter, leave }, &writer);
	buf_add(buf, STR("]}\n"));
	buf_deinit(&writer.openings);
	free(writer.starts);
}

const struct export_format export_json = {
	.name = "json",
	.needs_utf8 = true,
	.is_for_javascript = true,
	.write = write_json,
};
