#include "filters/pexport/speedscope_events.h"

#include <inttypes.h>
#include <sys/param.h>

#include "lib/encoding/json_text.h"

struct writer {
	const struct profile *profile;
	struct output *out;
	uint32_t *frame_of_name;
	bool weighs_time;
	VEC(uint32_t) opening; /* leaf first */

	/* Of the track at hand. */
	uint32_t open_node;
	uint64_t now_ns; /* from the origin */
	bool has_events;
};

static void add_event(struct writer *writer, char type, uint32_t node)
{
	struct buf *buf = &writer->out->buf;

	output_write(writer->out,
		     writer->has_events ? STR(",\n{\"type\":\"") : STR("\n{\"type\":\""));
	writer->has_events = true;
	buf_add_char(buf, type);
	buf_add(buf, STR("\",\"frame\":"));
	buf_add_u64(buf, writer->frame_of_name[tree_name(&writer->profile->tree, node)]);
	buf_add(buf, STR(",\"at\":"));
	buf_add_u64(buf, writer->now_ns);
	buf_add_char(buf, '}');
}

static void change_stack(struct writer *writer, uint32_t leaf)
{
	const struct tree *tree = &writer->profile->tree;

	/* Of two nodes, the one with the higher id cannot be the other's ancestor. */
	for (uint32_t node = leaf, open = writer->open_node; node != open;) {
		if (node > open) {
			vec_push(&writer->opening, node);
			node = tree_parent(tree, node);
		} else {
			add_event(writer, 'C', open);
			open = tree_parent(tree, open);
		}
	}
	for (; writer->opening.count; writer->opening.count--)
		add_event(writer, 'O', vec_last(&writer->opening));
	writer->open_node = leaf;
}

/*
 * Each sample keeps its whole length, so it starts late if the one before has not ended. It starts
 * up to half an interval early to close a gap that is only the timer's jitter.
 */
static void add_samples(struct writer *writer, const timed_list *samples)
{
	uint64_t origin_ns = writer->profile->timeline.axis.origin_ns;
	uint64_t usual_ns = export_usual_gap_ns(samples);

	vec_foreach (sample, samples) {
		uint64_t time_ns = sample->time_ns - origin_ns;
		uint64_t length_ns = writer->weighs_time ? sample->weight : sample->length_ns;

		if (!writer->weighs_time && !length_ns)
			length_ns = sample == &vec_last(samples)
					    ? usual_ns
					    : MIN(usual_ns, sample[1].time_ns - sample->time_ns);
		if (writer->open_node == TREE_ROOT ||
		    time_ns > writer->now_ns + (sample->kind == TIMED_MOMENT
							? MIN(length_ns, usual_ns) / 2
							: 0)) {
			change_stack(writer, TREE_ROOT);
			writer->now_ns = time_ns;
		}
		change_stack(writer, sample->node);
		writer->now_ns += length_ns;
	}
	change_stack(writer, TREE_ROOT);
}

static void write_track(struct writer *writer, const struct track *track, timed_list *samples)
{
	const struct time_axis *axis = &writer->profile->timeline.axis;
	struct buf *buf = &writer->out->buf, name = { 0 };

	buf_add(&name, track->name.label);
	if (name.len)
		buf_add(&name, STR(": "));
	buf_add(&name, track->name.thread);
	if (track->name.tid != TIMELINE_NO_ID)
		buf_printf(&name, " %" PRId32, track->name.tid);
	buf_add(buf, STR("{\"type\":\"evented\",\"unit\":\"nanoseconds\",\"name\":"));
	json_text_add_string(buf, buf_str(&name));
	buf_add(buf, STR(",\"events\":["));
	writer->has_events = false;
	track_read(track, TIES_BY_VALUE, samples);
	add_samples(writer, samples);
	buf_printf(buf, "],\n\"startValue\":%" PRIu64 ",\"endValue\":%" PRIu64 "}",
		   axis->from_ns - axis->origin_ns,
		   MAX(axis->to_ns - axis->origin_ns, writer->now_ns));
	buf_deinit(&name);
}

void speedscope_write_tracks(const struct exporter *exporter)
{
	const struct profile *profile = exporter->profile;
	struct writer writer = {
		.profile = profile,
		.out = exporter->out,
		.frame_of_name = xcalloc(strtab_count(&profile->names), sizeof(uint32_t)),
		.weighs_time = strcmp(export_unit(exporter), "ns") == 0,
	};
	timed_list samples = { 0 };

	vec_foreach (name, &exporter->outline.names)
		writer.frame_of_name[strtab_find(&profile->names, *name)] =
			(uint32_t)(name - exporter->outline.names.items);
	vec_foreach (track, &profile->timeline.tracks) {
		if (track != profile->timeline.tracks.items)
			output_write(exporter->out, STR(",\n"));
		write_track(&writer, track, &samples);
	}
	vec_deinit(&samples);
	vec_deinit(&writer.opening);
	free(writer.frame_of_name);
}
