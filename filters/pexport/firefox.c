/* The Firefox Profiler's processed format: shared tables of stacks, and a thread for each track. */
#include <inttypes.h>
#include <sys/param.h>

#include "filters/pexport/export.h"
#include "filters/pexport/firefox_tables.h"
#include "lib/base/clock.h"
#include "lib/cli/tool.h"
#include "lib/encoding/exchange.h"
#include "lib/encoding/json_text.h"

/* The first with shared tables. The profiler upgrades older versions, and refuses newer ones. */
#define PROCESSED_VERSION 60
#define GECKO_VERSION 33
/* The viewer has no spans, so a long one is cut into samples; into about this many in all. */
#define PIECES_MAX 200000

enum column {
	COLUMN_STACK,
	COLUMN_TIME,
	COLUMN_WEIGHT,
	COLUMN_CPU,
	COLUMN_COUNT
};

static const char *const column_names[] = { "stack", "time", "weight", "threadCPUDelta" };

struct writer {
	const struct exporter *exporter;
	struct output *out;
	bool weighs_time, has_lengths;
	uint64_t interval_ns, piece_ns;

	/* Of the thread at hand. */
	struct buf columns[COLUMN_COUNT];
	size_t rows;
};

static void add_ms(struct buf *buf, uint64_t ns)
{
	weight_format(buf,
		      (struct weight){ ns / NS_PER_MS, ns % NS_PER_MS * (WEIGHT_ONE / NS_PER_MS) });
}

static void add_row(struct writer *writer, uint32_t node, uint64_t time_ns, struct weight weight,
		    uint64_t cpu_ns)
{
	struct buf *columns = writer->columns;

	for (size_t i = 0; i < COLUMN_COUNT && writer->rows; i++)
		buf_add_char(&columns[i], ',');
	buf_add_u64(&columns[COLUMN_STACK], node - 1);
	add_ms(&columns[COLUMN_TIME], time_ns);
	if (writer->weighs_time)
		add_ms(&columns[COLUMN_WEIGHT], weight.whole);
	else
		export_add_number(&columns[COLUMN_WEIGHT], weight);
	buf_add_u64(&columns[COLUMN_CPU], cpu_ns);
	writer->rows++;
}

/* The pieces of a span share its weight, or leave it to the first if it is not a time. */
static void add_sample(struct writer *writer, const struct timed_sample *sample, uint64_t next_ns)
{
	uint64_t origin_ns = writer->exporter->profile->timeline.axis.origin_ns;
	uint64_t count =
		sample->kind == TIMED_MOMENT ? 1 : MAX(sample->length_ns / writer->piece_ns, 1);

	for (uint64_t i = 0; i < count; i++) {
		uint64_t done_ns = i * writer->piece_ns;
		uint64_t length_ns = i + 1 < count ? writer->piece_ns : sample->length_ns - done_ns;
		uint64_t weight = sample->weight == sample->length_ns ? length_ns
				  : i                                 ? 0
								      : sample->weight;

		add_row(writer, sample->node, MIN(sample->time_ns + done_ns, next_ns) - origin_ns,
			weight_of(weight), sample->kind == TIMED_BLOCKED ? 0 : length_ns);
	}
}

/* The viewer joins processes whose ids are equal, so those of labelled files get a suffix. */
static void add_id(struct buf *buf, const char *key, int32_t id, struct str label, size_t place)
{
	if (id == TIMELINE_NO_ID)
		buf_printf(buf, ",\"%s\":\"unknown.%zu\"", key, place);
	else if (label.len)
		buf_printf(buf, ",\"%s\":\"%" PRId32 ".%zu\"", key, id, place);
	else
		buf_printf(buf, ",\"%s\":\"%" PRId32 "\"", key, id);
}

/* Writes the rows that were added, and empties them. */
static void write_thread(struct writer *writer, const struct track_name *name, size_t place,
			 struct str process, size_t process_place)
{
	struct buf *buf = &writer->out->buf;
	const char *unit = export_unit(writer->exporter);

	buf_add(buf, place ? STR(",\n{\"name\":") : STR("\n{\"name\":"));
	json_text_add_string(buf, name->thread);
	buf_add(buf, STR(",\"processName\":"));
	json_text_add_string(buf, process);
	add_id(buf, "pid", name->pid, name->label, process_place);
	add_id(buf, "tid", name->tid, name->label, place);
	buf_printf(buf,
		   ",\"isMainThread\":%s,\"processType\":\"default\",\"processStartupTime\":0,"
		   "\"processShutdownTime\":null,\"registerTime\":0,\"unregisterTime\":null,"
		   "\"pausedRanges\":[],\"markers\":{\"length\":0,\"category\":[],\"data\":[],"
		   "\"name\":[],\"phase\":[],\"startTime\":[],\"endTime\":[]},"
		   "\"samples\":{\"length\":%zu,\"weightType\":\"%s\"",
		   name->pid == name->tid ? "true" : "false", writer->rows,
		   writer->weighs_time          ? "tracing-ms"
		   : strcmp(unit, "bytes") == 0 ? "bytes"
						: "samples");
	for (size_t i = 0; i < COLUMN_COUNT; i++) {
		if (i != COLUMN_CPU || writer->has_lengths) {
			buf_printf(buf, ",\n\"%s\":[", column_names[i]);
			output_write(writer->out, buf_str(&writer->columns[i]));
			buf_add_char(buf, ']');
		}
		writer->columns[i].len = 0;
	}
	buf_add(buf, STR("}}"));
	writer->rows = 0;
}

static bool share_process(const struct track_name *a, const struct track_name *b)
{
	return a->pid == b->pid && str_equal(a->label, b->label);
}

/* The label, if any, and the name of the main thread or else of the first. */
static void name_process(struct buf *name, const struct track *first, const struct track *end)
{
	const struct track *main = first;

	for (const struct track *track = first;
	     track < end && share_process(&track->name, &first->name); track++) {
		if (track->name.tid == track->name.pid)
			main = track;
	}
	name->len = 0;
	buf_add(name, first->name.label);
	if (name->len)
		buf_add(name, STR(": "));
	buf_add(name, main->name.pid == TIMELINE_NO_ID ? STR("Threads") : main->name.thread);
}

static void write_tracks(struct writer *writer, const struct timeline *timeline)
{
	const struct track *tracks = timeline->tracks.items;
	timed_list samples = { 0 };
	struct buf process = { 0 };

	for (size_t i = 0, first = 0; i < timeline->tracks.count; i++) {
		if (!i || !share_process(&tracks[i].name, &tracks[first].name)) {
			first = i;
			name_process(&process, &tracks[i], tracks + timeline->tracks.count);
		}
		track_read(&tracks[i], TIES_BY_VALUE, &samples);
		vec_foreach (sample, &samples)
			add_sample(writer, sample,
				   sample == &vec_last(&samples) ? UINT64_MAX : sample[1].time_ns);
		write_thread(writer, &tracks[i].name, i, buf_str(&process), first);
	}
	vec_deinit(&samples);
	buf_deinit(&process);
}

/* With no times, the stacks stand end to end on one thread. */
static void write_stacks(struct writer *writer, struct str title)
{
	uint64_t time_ns = 0;

	vec_foreach (step, &writer->exporter->outline.steps) {
		add_row(writer, step->stack->node, time_ns, step->stack->weight, 0);
		time_ns += writer->weighs_time ? step->stack->weight.whole : writer->interval_ns;
	}
	write_thread(writer, &(struct track_name){ .thread = title }, 0, title, 0);
}

static void survey(struct writer *writer, const struct timeline *timeline)
{
	timed_list samples = { 0 };
	size_t most = 0;
	double spans_ns = 0;

	writer->has_lengths = timeline->exists;
	vec_foreach (track, &timeline->tracks) {
		track_read(track, TIES_BY_ARRIVAL, &samples);
		if (samples.count > most)
			writer->interval_ns = export_usual_gap_ns(&samples);
		most = MAX(most, samples.count);
		vec_foreach (sample, &samples) {
			spans_ns += sample->kind == TIMED_MOMENT ? 0 : (double)sample->length_ns;
			writer->has_lengths &= writer->weighs_time || sample->length_ns;
		}
	}
	/* Where all samples are waits, their gaps say nothing of how finely to cut them. */
	writer->piece_ns = MAX(weight_from_double(spans_ns / PIECES_MAX).whole, NS_PER_MS);
	vec_deinit(&samples);
}

static void write_meta(const struct writer *writer, struct str title)
{
	const struct profile *profile = writer->exporter->profile;
	const struct time_axis *axis = &profile->timeline.axis;
	struct buf *buf = &writer->out->buf;

	buf_printf(buf,
		   "{\"meta\":{\"preprocessedProfileVersion\":%d,\"version\":%d,"
		   "\"importedFrom\":\"" EXPORTER_PREFIX PFLAME_VERSION "\",\"processType\":0,"
		   "\"stackwalk\":1,\"symbolicated\":true,\"symbolicationNotSupported\":true,"
		   "\"sourceCodeIsNotOnSearchfox\":true,\"usesOnlyOneStackType\":true,"
		   "\"markerSchema\":[],\"sampleUnits\":{\"time\":\"ms\",\"eventDelay\":\"ms\","
		   "\"threadCPUDelta\":\"ns\"},\"product\":",
		   PROCESSED_VERSION, GECKO_VERSION);
	json_text_add_string(buf, title);
	buf_add(buf, STR(",\"interval\":"));
	add_ms(buf, writer->interval_ns);
	buf_add(buf, STR(",\"startTime\":"));
	add_ms(buf, axis->is_wall ? axis->origin_ns : 0);
	if (profile->timeline.exists) {
		buf_add(buf, STR(",\"profilingStartTime\":"));
		add_ms(buf, axis->from_ns - axis->origin_ns);
		buf_add(buf, STR(",\"profilingEndTime\":"));
		add_ms(buf, axis->to_ns - axis->origin_ns);
	} else {
		buf_add(buf, STR(",\"" FIREFOX_UNTIMED_KEY "\":true"));
	}
	buf_add(buf, STR(",\n\"categories\":"));
	firefox_add_categories(buf);
	if (meta_exists(&profile->meta)) {
		buf_add(buf, STR(",\n\"" EXCHANGE_META_KEY "\":"));
		export_add_meta(writer->exporter, buf);
	}
	buf_add_char(buf, '}');
}

static void write_firefox(const struct exporter *exporter)
{
	const struct timeline *timeline = &exporter->profile->timeline;
	struct writer writer = { .exporter = exporter,
				 .out = exporter->out,
				 .weighs_time = strcmp(export_unit(exporter), "ns") == 0,
				 .interval_ns = NS_PER_MS };
	char *title = export_title(exporter);

	survey(&writer, timeline);
	write_meta(&writer, str_from(title));
	output_write(exporter->out, STR(",\n\"libs\":[],\"pages\":[],\"shared\":"));
	firefox_write_tables(exporter->profile, exporter->out);
	output_write(exporter->out, STR(",\n\"threads\":["));
	if (timeline->exists)
		write_tracks(&writer, timeline);
	else
		write_stacks(&writer, str_from(title));
	output_write(exporter->out, STR("]}\n"));
	for (size_t i = 0; i < COLUMN_COUNT; i++)
		buf_deinit(&writer.columns[i]);
	free(title);
}

const struct export_format export_firefox = {
	.name = "firefox",
	.keeps_time_order = true,
	.keeps_times = true,
	.needs_utf8 = true,
	.is_for_javascript = true,
	.write = write_firefox,
};
