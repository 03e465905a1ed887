/* Adds samples up in the sink that pcollapse uses, and writes the stacks at the end. */
#include <inttypes.h>
#include <stdio.h>

#include "lib/fold/summary.h"
#include "lib/formats/folded.h"
#include "lib/names/symbol.h"
#include "record/output/format.h"

/* A site's frames in folder->frames. A Java method's name can stand for several. */
struct folded_site {
	struct site_size size; /* zeroed until it is first needed */
	uint32_t first, count;
};

struct folder {
	struct output *out;
	struct naming *naming;
	struct fold_settings settings;
	struct profile profile;
	struct sink sink;
	bool is_kept, in_jvm;             /* of the open sample */
	VEC(struct folded_site) sites[2]; /* by in_jvm, and by a site's index */
	frame_list frames;
	struct buf text;
};

static void *folded_create(struct output *out, struct naming *naming, bool with_positions)
{
	struct folder *folder = xcalloc(1, sizeof(*folder));

	folder->out = out;
	folder->naming = naming;
	folder->settings.srcline = with_positions;
	folder->settings.event_advice =
		"; --folded keeps only the first event, so run without it and choose with pcollapse --event-filter";
	profile_init(&folder->profile);
	sink_init(&folder->sink, &folder->settings, &folder->profile);
	return folder;
}

static void folded_destroy(void *state)
{
	struct folder *folder = state;

	for (size_t i = 0; i < ARRAY_LEN(folder->sites); i++)
		vec_deinit(&folder->sites[i]);
	vec_deinit(&folder->frames);
	buf_deinit(&folder->text);
	sink_deinit(&folder->sink);
	profile_deinit(&folder->profile);
	free(folder);
}

static void add_meta(void *state, const struct meta *meta)
{
	struct folder *folder = state;
	struct error err;

	if (meta_join(&folder->profile.meta, meta, &err) < 0)
		output_fail(folder->out, &err);
}

static void begin_sample(void *state, const struct queued_sample *queued, struct str comm)
{
	struct folder *folder = state;
	bool has_period = queued->type->has_period;
	struct sample sample = {
		.fields = SAMPLE_COMM | SAMPLE_EVENT | (has_period ? SAMPLE_PERIOD : 0),
		.comm = comm,
		.event = str_from(queued->type->name),
		.period = has_period ? queued->period : 0,
	};
	struct error err;
	int status = sink_begin(&folder->sink, &sample, &err);

	if (status < 0)
		output_fail(folder->out, &err);
	folder->is_kept = status > 0;
	folder->in_jvm = comm_is_jvm(comm);
	folder->sink.frames.count = 0;
}

static void add_marker(void *state, struct str marker)
{
	struct sink *sink = &((struct folder *)state)->sink;

	namer_add_frames(&sink->namer, &(struct raw_frame){ .symbol = marker }, false,
			 &sink->frames);
}

static void fold_frame(struct folder *folder, const struct site *site,
		       const struct named_site *named, uint32_t index)
{
	const struct source_frame *frame = &named->frames[index];
	struct namer *namer = &folder->sink.namer;
	struct buf *text = &folder->text;
	char address[sizeof("ffffffffffffffff")];
	struct raw_frame raw = { .inlined = index + 1 < named->frame_count };

	snprintf(address, sizeof(address), "%" PRIx64, site->addr);
	raw.address = str_from(address);
	text->len = 0;
	format_add_text(text, frame->name);
	format_add_text(text, str_from(raw.inlined ? "" : named->module_path));
	raw.symbol = str_trim(str_take(buf_str(text), frame->name.len));
	raw.module = str_skip(buf_str(text), frame->name.len);
	namer_add_frames(namer, &raw, folder->in_jvm, &folder->frames);

	text->len = 0;
	if (folder->settings.srcline && site->module->kind != MODULE_UNMAPPED) {
		format_add_position(text, site, frame);
		vec_last(&folder->frames).position = namer_position(namer, buf_str(text));
	}
}

static struct site_size add_site(void *state, const struct site *site, uint32_t room)
{
	struct folder *folder = state;

	vec_extend(&folder->sites[folder->in_jvm], (size_t)site->index + 1);

	struct folded_site *known = &folder->sites[folder->in_jvm].items[site->index];
	if (!known->size.frame_count) {
		struct named_site named = naming_look_up(folder->naming, site);

		known->size = site_size_of(&named);
		known->first = (uint32_t)folder->frames.count;
		for (uint32_t i = 0; i < named.frame_count; i++)
			fold_frame(folder, site, &named, i);
		known->count = (uint32_t)folder->frames.count - known->first;
	}
	for (uint32_t i = 0; known->size.frame_count <= room && i < known->count; i++)
		vec_push(&folder->sink.frames, folder->frames.items[known->first + i]);
	return known->size;
}

static void end_sample(void *state)
{
	struct folder *folder = state;
	struct error err;

	if (folder->is_kept && sink_end(&folder->sink, &err) < 0)
		output_fail(folder->out, &err);
}

static void folded_close(void *state, const struct meta *meta)
{
	struct folder *folder = state;
	struct sink *sink = &folder->sink;
	struct error err;

	add_meta(folder, meta);
	if (folder->out->write_errno)
		return;
	if ((sink->selection.seen &&
	     (sink_finish(sink, &err) < 0 || sink_write_meta(sink, &err) < 0)) ||
	    folded_write(&folder->profile, folder->out, &err) < 0)
		output_fail(folder->out, &err);
}

const struct sample_format format_folded = {
	.create = folded_create,
	.destroy = folded_destroy,
	.open = add_meta,
	.begin_sample = begin_sample,
	.add_marker = add_marker,
	.add_site = add_site,
	.end_sample = end_sample,
	.close = folded_close,
};
