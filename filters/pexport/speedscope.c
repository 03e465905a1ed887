/* speedscope's file format: one "sampled" profile with an entry for each stack, or real times. */
#include "filters/pexport/export.h"
#include "filters/pexport/speedscope_events.h"
#include "lib/base/diag.h"
#include "lib/cli/tool.h"
#include "lib/encoding/exchange.h"
#include "lib/encoding/json_text.h"

#define SCHEMA "https://www.speedscope.app/file-format-schema.json"

static const char *unit_name(const char *unit)
{
	if (strcmp(unit, "ns") == 0)
		return "nanoseconds";
	return strcmp(unit, "bytes") == 0 ? "bytes" : "none";
}

static void add_name(const struct exporter *exporter)
{
	char *name = export_title(exporter);

	buf_add(&exporter->out->buf, STR("\"name\":"));
	json_text_add_string(&exporter->out->buf, str_from(name));
	free(name);
}

static void add_exact_number(struct buf *buf, struct weight weight)
{
	buf_add_char(buf, '"');
	weight_format(buf, weight);
	buf_add_char(buf, '"');
}

static void write_frames(const struct exporter *exporter)
{
	struct buf *buf = &exporter->out->buf;

	for (size_t i = 0; i < exporter->outline.names.count; i++) {
		struct export_frame frame = export_split(exporter->outline.names.items[i]);

		buf_add(buf, i ? STR(",\n{\"name\":") : STR("\n{\"name\":"));
		json_text_add_string(buf, frame.qualified);
		if (frame.file.len) {
			buf_add(buf, STR(",\"file\":"));
			json_text_add_string(buf, frame.file);
			buf_add(buf, STR(",\"line\":"));
			buf_add_u64(buf, frame.line);
		}
		output_write(exporter->out, STR("}"));
	}
}

static void drop_last(struct buf *path)
{
	const char *comma = str_find_last_char(str_take(buf_str(path), path->len - 1), ',');

	path->len = comma ? (size_t)(comma + 1 - path->data) : 0;
}

static void write_samples(const struct exporter *exporter)
{
	const uint32_t *name = exporter->outline.frames.items;
	struct buf path = { 0 }; /* "1,2,3," */

	vec_foreach (step, &exporter->outline.steps) {
		for (uint32_t i = 0; i < step->drop; i++)
			drop_last(&path);
		for (uint32_t i = 0; i < step->add; i++) {
			buf_add_u64(&path, *name++);
			buf_add_char(&path, ',');
		}
		output_write(exporter->out,
			     step == exporter->outline.steps.items ? STR("\n[") : STR(",\n["));
		output_write(exporter->out, str_take(buf_str(&path), path.len - 1));
		output_write(exporter->out, STR("]"));
	}
	buf_deinit(&path);
}

static void write_weights(const struct exporter *exporter, void (*add)(struct buf *, struct weight))
{
	vec_foreach (step, &exporter->outline.steps) {
		if (step != exporter->outline.steps.items)
			output_write(exporter->out, STR(","));
		add(&exporter->out->buf, step->stack->weight);
	}
}

static bool all_fit_doubles(const struct profile *profile)
{
	vec_foreach (stack, &profile->stacks) {
		if (!export_fits_double(stack->weight))
			return false;
	}
	return true;
}

static void write_sampled(const struct exporter *exporter)
{
	struct buf *buf = &exporter->out->buf;

	buf_add(buf, STR("{\"type\":\"sampled\","));
	add_name(exporter);
	buf_printf(buf, ",\"unit\":\"%s\",\"startValue\":0,\"endValue\":",
		   unit_name(export_unit(exporter)));
	export_add_number(buf, exporter->total);
	buf_add(buf, STR(",\"samples\":["));
	write_samples(exporter);
	buf_add(buf, STR("],\n\"weights\":["));
	write_weights(exporter, export_add_number);
	if (!all_fit_doubles(exporter->profile)) {
		buf_add(buf, STR("],\n\"" SPEEDSCOPE_EXACT_KEY "\":["));
		write_weights(exporter, add_exact_number);
	}
	buf_add(buf, STR("]}"));
}

static void write_speedscope(const struct exporter *exporter)
{
	struct buf *buf = &exporter->out->buf;
	const char *unit = export_unit(exporter);
	/* An allocation takes no time, so it would have no width. */
	bool is_evented = exporter->profile->timeline.exists && strcmp(unit, "bytes") != 0;
	bool keeps_weights = !is_evented || strcmp(unit, "ns") == 0;

	if (exporter->profile->timeline.exists && !is_evented)
		diag_warn(
			"the samples' times are dropped: speedscope cannot show both times and bytes");
	if (!keeps_weights)
		diag_warn(
			"speedscope shows times in place of %s; to keep those, export stacks made without --timeline",
			unit);
	buf_add(buf, STR("{\"$schema\":\"" SCHEMA
			 "\",\"exporter\":\"" EXPORTER_PREFIX PFLAME_VERSION "\","));
	add_name(exporter);
	if (keeps_weights && meta_exists(&exporter->profile->meta)) {
		buf_add(buf, STR(",\n\"" EXCHANGE_META_KEY "\":"));
		export_add_meta(exporter, buf);
	}
	buf_add(buf, STR(",\n\"shared\":{\"frames\":["));
	write_frames(exporter);
	buf_add(buf, STR("]},\n\"profiles\":["));
	if (is_evented)
		speedscope_write_tracks(exporter);
	else
		write_sampled(exporter);
	buf_add(buf, STR("]}\n"));
}

const struct export_format export_speedscope = {
	.name = "speedscope",
	.keeps_time_order = true,
	.keeps_times = true,
	.needs_utf8 = true,
	.is_for_javascript = true,
	.write = write_speedscope,
};
