#include "record/output/folder.h"

#include "lib/fold/perf_frames.h"
#include "lib/fold/summary.h"
#include "lib/fold/symbol.h"
#include "lib/folded.h"

/* Generated code has ever new lines for the same few names, so the cache starts again when full. */
#define CACHED_LINES_MAX 200000

/* The frames that each line of a chain stands for. */
struct line_frames {
	struct strtab lines;
	VEC(uint32_t) ends; /* for each line, in frames */
	frame_list frames;
};

struct folder {
	struct fold_settings settings;
	struct profile profile;
	struct sink sink;
	struct line_frames caches[2]; /* outside a JVM, and in one */
};

struct folder *folder_create(bool with_positions)
{
	struct folder *folder = xcalloc(1, sizeof(*folder));

	folder->settings.srcline = with_positions;
	folder->settings.event_advice =
		"; --folded keeps only the first event, so run without it and choose with pcollapse --event-filter";
	profile_init(&folder->profile);
	sink_init(&folder->sink, &folder->settings, &folder->profile);
	return folder;
}

static void empty_cache(struct line_frames *cache)
{
	strtab_deinit(&cache->lines);
	vec_deinit(&cache->ends);
	vec_deinit(&cache->frames);
	*cache = (struct line_frames){ 0 };
}

void folder_destroy(struct folder *folder)
{
	if (!folder)
		return;
	for (size_t i = 0; i < ARRAY_LEN(folder->caches); i++)
		empty_cache(&folder->caches[i]);
	sink_deinit(&folder->sink);
	profile_deinit(&folder->profile);
	free(folder);
}

static void add_frame(struct folder *folder, struct str line, bool in_jvm)
{
	struct line_frames *cache = &folder->caches[in_jvm];

	if (cache->ends.count == CACHED_LINES_MAX)
		empty_cache(cache);

	uint32_t id = strtab_intern(&cache->lines, line);
	if (id == cache->ends.count) {
		struct raw_frame raw = frame_parse(str_trim_right(line), true);

		namer_add_frames(&folder->sink.namer, &raw, in_jvm, &cache->frames);
		vec_push(&cache->ends, (uint32_t)cache->frames.count);
	}
	for (uint32_t i = id ? cache->ends.items[id - 1] : 0; i < cache->ends.items[id]; i++)
		vec_push(&folder->sink.frames, cache->frames.items[i]);
}

static void add_position(struct sink *sink, struct str line)
{
	struct source_line source;

	if (sink->frames.count && source_line_parse(line, &source))
		vec_last(&sink->frames).position = namer_position(&sink->namer, source.position);
}

int folder_add_sample(struct folder *folder, const struct queued_sample *queued, struct str comm,
		      struct str chain, struct error *err)
{
	bool has_period = queued->type->has_period;
	struct sample sample = {
		.fields = SAMPLE_COMM | SAMPLE_EVENT | (has_period ? SAMPLE_PERIOD : 0),
		.comm = comm,
		.event = str_from(queued->type->name),
		.period = has_period ? queued->period : 0,
	};
	int status = sink_begin(&folder->sink, &sample, err);

	if (status <= 0)
		return status;
	folder->sink.frames.count = 0;
	while (chain.len) {
		struct str line = str_split(&chain, '\n');

		if (str_starts_with(line, STR("\t")))
			add_frame(folder, line, comm_is_jvm(comm));
		else
			add_position(&folder->sink, line);
	}
	return sink_end(&folder->sink, err);
}

int folder_add_meta(struct folder *folder, const struct meta *meta, struct error *err)
{
	return meta_join(&folder->profile.meta, meta, err);
}

int folder_write(struct folder *folder, struct output *out, struct error *err)
{
	struct sink *sink = &folder->sink;

	if (sink->selection.seen && (sink_finish(sink, err) < 0 || sink_write_meta(sink, err) < 0))
		return -1;
	return folded_write(&folder->profile, out, err);
}
