#include "record/output/writer.h"

#include <errno.h>
#include <sys/eventfd.h>
#include <unistd.h>

#include "lib/base/clock.h"
#include "lib/names/frame.h"
#include "lib/names/symbol.h"
#include "lib/profile/meta.h"
#include "record/model/depth.h"
#include "record/output/format.h"

#define LOOK_AHEAD_INTERVAL_NS (10 * NS_PER_MS)

/* If so, the weights are of different things. Running and blocked time count as one event. */
static bool has_several_events(const struct writer *writer)
{
	return writer->origin->type_count ||
	       (writer->counts.types.count > 1 && !writer->counts.has_waits);
}

static void describe(const struct writer *writer, struct meta *meta)
{
	const struct origin *origin = writer->origin;
	const struct sample_counts *counts = &writer->counts;
	const struct event_type *type = counts->types.count && !has_several_events(writer)
						? counts->types.items->type
						: NULL;
	const char *event = origin->event ? origin->event : type ? type->name : NULL;

	if (event) {
		const char *unit = meta_unit_of(str_from(event), !type || type->has_period);

		meta_set_text(meta, "event", str_from(event));
		meta_set_text(meta, "unit",
			      str_from(type && type->has_nominal_period ? "events" : unit));
	}
	if (origin->type_count)
		meta_set_text(meta, "first_event", str_from(origin->types[0]->name));
	if (origin->command.len)
		meta_set_text(meta, "command", buf_str(&origin->command));
	meta_set_text(meta, "sampler", str_from(origin->sampler));
	if (origin->has_command_names)
		meta_set_text(meta, META_ROOTS, STR(ROOTS_COMMANDS));
	if (origin->start_wall_ns)
		meta_set_number(meta, "start_time", weight_of(origin->start_wall_ns));
	if (origin->start_ns)
		meta_set_number(meta, "time_origin", weight_of(origin->start_ns));
}

static void write_opening(struct writer *writer)
{
	struct meta meta = { 0 };

	describe(writer, &meta);
	writer->format->open(writer->format_state, &meta);
	meta_deinit(&meta);
}

static void write_closing(struct writer *writer)
{
	const struct outcome *outcome = &writer->outcome;
	const struct sample_counts *counts = &writer->counts;
	const struct sampler_report *report = &writer->origin->report;
	uint64_t unsampled_ns = sample_counts_unsampled_ns(counts, outcome, writer->origin);
	struct meta meta = { 0 };

	describe(writer, &meta);
	if (outcome->partial)
		meta_set_text(&meta, META_PARTIAL, str_from(outcome->partial));
	if (outcome->exit_status)
		meta_set_number(&meta, META_EXIT_STATUS, weight_of(outcome->exit_status));
	meta_set_number(&meta, "samples", weight_of(counts->samples));
	if (!has_several_events(writer))
		meta_set_number(&meta, "weight", weight_of(counts->weight));
	meta_set_number(&meta, "lost", weight_of(outcome_lost(outcome)));
	meta_set_number(&meta, "truncated", weight_of(counts->truncated));
	meta_set_number(&meta, "unnamed", weight_of(counts->unnamed));
	if (counts->estimated)
		meta_set_number(&meta, "estimated", weight_of(counts->estimated));
	if (outcome->duration_ns)
		meta_set_number(&meta, "duration", weight_of(outcome->duration_ns));
	if (counts->frame_pointer)
		meta_set_number(&meta, "frame_pointer", weight_of(counts->frame_pointer));
	if (outcome->losses.throttles)
		meta_set_number(&meta, "throttled", weight_of(outcome->losses.throttles));
	if (unsampled_ns)
		meta_set_number(&meta, "unsampled_time", weight_of(unsampled_ns));
	if (writer->origin->time != TIME_ON_CPU || writer->origin->runnable_ns)
		meta_set_number(&meta, "runnable_time", weight_of(writer->origin->runnable_ns));
	if (writer->origin->unseen_wait_ns)
		meta_set_number(&meta, "unseen_wait_time",
				weight_of(writer->origin->unseen_wait_ns));
	if (writer->origin->user_only)
		meta_set_number(
			&meta, "unseen_system_time",
			weight_of(sample_counts_system_ns(counts, outcome, writer->origin)));
	if (report->meta_line.len)
		meta_join_line(&meta, str_trim(buf_str(&report->meta_line)), &(struct error){ 0 });
	writer->format->close(writer->format_state, &meta);
	meta_deinit(&meta);
}

static void add_comm(struct buf *text, const struct queued_sample *sample)
{
	struct str comm = str_trim(str_from(sample->comm ? sample->comm : ""));

	/* As in perf, a thread with no name goes by its id. A leading '#' would make a comment. */
	if (!comm.len) {
		buf_printf(text, ":%d", (int)sample->tid);
	} else if (comm.ptr[0] == '#' || comm.ptr[0] == '\n') {
		buf_add_char(text, '_');
	}
	format_add_text(text, comm);
}

static void write_sample(struct writer *writer, const struct queued_sample *sample,
			 const struct site *const *frames)
{
	const struct sample_format *format = writer->format;
	void *state = writer->format_state;
	bool leaf_is_named = true;
	struct queued_sample cut;

	writer->comm.len = 0;
	add_comm(&writer->comm, sample);
	format->begin_sample(state, sample, buf_str(&writer->comm));
	if (sample->type->is_off_cpu)
		format->add_marker(state, STR(MARKER_OFF_CPU));
	if (sample->gap)
		format->add_marker(state, sample->gap == GAP_SYSTEM ? STR(MARKER_SYSTEM)
								    : STR(MARKER_UNSAMPLED));
	for (uint32_t i = 0, room = FRAMES_MAX; i < sample->frame_count; i++) {
		/* NOLINTNEXTLINE(clang-analyzer-core.NullDereference): null only if it is empty */
		struct site_size size = format->add_site(state, frames[i], room);

		if (size.frame_count > room) {
			cut = *sample;
			cut.frame_count = i;
			cut.unwound.end = END_TOO_DEEP;
			sample = &cut;
			break;
		}
		room -= size.frame_count;
		leaf_is_named &= i > 0 || size.is_named;
	}
	if (sample->unwound.end != END_ROOT)
		format->add_marker(state, STR(MARKER_TRUNCATED));
	if (sample->is_estimated)
		format->add_marker(state, STR(MARKER_ESTIMATED));
	format->end_sample(state);
	sample_counts_add(&writer->counts, sample, frames, leaf_is_named);
}

/* While one binary's DWARF is decompressed, starts on the binaries of the samples that follow. */
static void load_symbols(struct writer *writer, const struct batch *batch)
{
	const struct batch *seen = NULL, *next;

	naming_prepare(writer->naming, &batch->frames);
	while (!naming_wait(writer->naming, &batch->frames, LOOK_AHEAD_INTERVAL_NS)) {
		for (; (next = queue_peek(&writer->queue, seen)); seen = next)
			naming_prepare(writer->naming, &next->frames);
	}
}

static bool is_in_operator_new(struct writer *writer, const struct site *site)
{
	enum {
		UNCHECKED,
		OPERATOR_NEW,
		OTHER
	};

	vec_extend(&writer->leaf_kinds, (size_t)site->index + 1);

	uint8_t *kind = &writer->leaf_kinds.items[site->index];
	if (*kind == UNCHECKED) {
		struct named_site named = naming_look_up(writer->naming, site);

		*kind = symbol_is_operator_new(named.frames[named.frame_count - 1].name)
				? OPERATOR_NEW
				: OTHER;
	}
	return *kind == OPERATOR_NEW;
}

static void write_batch(struct writer *writer, const struct batch *batch)
{
	size_t first = 0;

	load_symbols(writer, batch);
	vec_foreach (sample, &batch->samples) {
		const struct site *const *frames =
			sample->frame_count ? &batch->frames.items[first] : NULL;
		struct queued_sample shown = *sample;

		/* The C++ runtime's new calls malloc(), and would have all the self weight. */
		while (frames && shown.type->is_allocation && shown.frame_count > 1 &&
		       is_in_operator_new(writer, *frames)) {
			frames++;
			shown.frame_count--;
		}
		for (uint64_t i = 0; i < sample->repeat && !writer->out->write_errno; i++)
			write_sample(writer, &shown, frames);
		first += sample->frame_count;
	}
	output_flush(writer->out);
}

static void *run(void *arg)
{
	struct writer *writer = arg;
	/* By its first batch, the source has said all that it knows of the origin. */
	struct batch *batch = queue_take(&writer->queue);

	if (batch || !writer->is_cancelled) {
		writer->counts.has_waits = writer->origin->time != TIME_ON_CPU;
		write_opening(writer);
		for (; batch;
		     batch = writer->out->write_errno ? NULL : queue_take(&writer->queue)) {
			write_batch(writer, batch);
			batch_destroy(batch);
		}
		if (!writer->out->write_errno)
			write_closing(writer);
		output_flush(writer->out);
	}
	queue_close(&writer->queue);
	eventfd_write(writer->done_fd, 1);
	return NULL;
}

int writer_start(struct writer *writer, struct output *out, const struct settings *settings,
		 const struct origin *origin, struct error *err)
{
	*writer = (struct writer){ .out = out, .origin = origin };
	queue_init(&writer->queue);
	writer->naming = naming_create(settings, origin);
	writer->format = settings->folded ? &format_folded : &format_stream;
	writer->format_state = writer->format->create(out, writer->naming, settings->symbols.lines);
	writer->done_fd = eventfd(0, EFD_CLOEXEC);

	int cause =
		writer->done_fd < 0 ? errno : pthread_create(&writer->thread, NULL, run, writer);
	if (!cause)
		return 0;
	writer_deinit(writer);
	return error_set(err,
			 "cannot start a thread: %s; out of memory, or at the limit of ulimit -u?",
			 strerror(cause));
}

void writer_deinit(struct writer *writer)
{
	if (writer->done_fd >= 0)
		close(writer->done_fd);
	sample_counts_deinit(&writer->counts);
	naming_destroy(writer->naming);
	writer->format->destroy(writer->format_state);
	buf_deinit(&writer->comm);
	vec_deinit(&writer->leaf_kinds);
	queue_deinit(&writer->queue);
}

void writer_close(struct writer *writer, const struct outcome *outcome)
{
	writer->outcome = *outcome;
	queue_close(&writer->queue);
}

void writer_cancel(struct writer *writer)
{
	writer->is_cancelled = true;
	queue_close(&writer->queue);
}

void writer_join(struct writer *writer)
{
	pthread_join(writer->thread, NULL);
}
