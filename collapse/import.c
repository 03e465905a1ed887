#include "collapse/import.h"

#include "lib/analysis/time_select.h"
#include "lib/base/clock.h"
#include "lib/names/frame.h"
#include "lib/names/symbol.h"
#include "lib/profile/comm.h"

/* Formats that are not made of lines can hold any byte in a name. */
static struct str on_one_line(struct str text, struct buf *copy)
{
	if (!str_find_char(text, '\n'))
		return text;
	buf_add_replacing(copy, text, '\n', ' ');
	return buf_str(copy);
}

void import_frame(struct sink *sink, const struct raw_frame *raw, struct str file, uint64_t line,
		  frame_list *frames)
{
	struct buf symbol = { 0 }, module = { 0 }, position = { 0 };
	struct raw_frame clean = *raw;
	size_t innermost = frames->count;

	clean.symbol = on_one_line(raw->symbol, &symbol);
	clean.module = on_one_line(raw->module, &module);
	namer_add_frames(&sink->namer, &clean, false, frames);
	if (sink->settings->srcline && file.len && line) {
		buf_add_replacing(&position, file, '\n', ' ');
		buf_add_char(&position, ':');
		buf_add_u64(&position, line);
		frames->items[innermost].position =
			namer_position(&sink->namer, buf_str(&position));
	}
	buf_deinit(&symbol);
	buf_deinit(&module);
	buf_deinit(&position);
}

void import_frame_at(struct sink *sink, const struct raw_frame *raw, struct str position,
		     frame_list *frames)
{
	struct str file = str_split(&position, ':');
	uint64_t line;

	if (!str_to_u64(str_split(&position, ':'), &line))
		line = 0;
	import_frame(sink, raw, file, line, frames);
}

void import_add_script_path(struct buf *path, struct str url)
{
	const char *scheme_end = str_find(url, STR("://"));

	buf_add_replacing(path, scheme_end ? str_between(scheme_end + 3, str_end(url)) : url, ':',
			  '/');
}

static bool is_new_root(const struct fold_settings *settings, struct str name)
{
	struct buf bare = { 0 };
	bool found = false;

	vec_foreach (wanted, &settings->skip_after) {
		if (!bare.len)
			symbol_add_without_parameters(&bare, name);
		found |= str_equal(name, str_from(*wanted)) ||
			 str_equal(buf_str(&bare), str_from(*wanted));
	}
	buf_deinit(&bare);
	return found;
}

void import_folded_frame(struct sink *sink, struct str text, frame_list *frames)
{
	if (frame_is_marker(text)) {
		namer_add_frames(&sink->namer, &(struct raw_frame){ .symbol = text }, false,
				 frames);
		return;
	}

	struct frame_parts parts = frame_split(text);
	struct buf clean = { 0 };

	frame_add_text(&clean, text);

	struct frame frame = { .name = strtab_intern(&sink->profile->names, buf_str(&clean)) };
	if (parts.module.len || parts.mark)
		frame.flags |= FRAME_HAS_MODULE;
	if (is_new_root(sink->settings, parts.name))
		frame.flags |= FRAME_NEW_ROOT;
	sink->namer.any_position |= parts.file.len > 0;
	vec_push(frames, frame);
	buf_deinit(&clean);
}

bool import_recall(const struct line_cache *cache, struct str text, uint8_t context,
		   frame_list *frames)
{
	struct line_key key = line_key_of(text, STR(""));
	const struct cached_line *line = line_cache_find(cache, &key, context);

	for (size_t i = 0; line && i < line->frame_count; i++)
		vec_push(frames, line->frames[i]);
	return line;
}

void import_remember(struct line_cache *cache, struct str text, uint8_t context,
		     const frame_list *frames, size_t first)
{
	struct line_key key = line_key_of(text, STR(""));

	line_cache_add(cache, &key, context, 0, frames->items + first, frames->count - first);
}

void frame_store_deinit(struct frame_store *table)
{
	vec_deinit(&table->frames);
	vec_deinit(&table->ends);
}

int import_entry(struct sink *sink, const struct frame_store *table, size_t entry,
		 struct error *err)
{
	for (size_t i = entry ? table->ends.items[entry - 1] : 0; i < table->ends.items[entry]; i++)
		vec_push(&sink->frames, table->frames.items[i]);
	return sink->frames.count > STACK_FRAMES_MAX ? error_set(err, STACK_TOO_DEEP_TEXT) : 0;
}

int import_sample(struct sink *sink, const struct sample *sample, struct error *err)
{
	int status = sink_begin(sink, sample, err);

	if (status > 0)
		status = sink_end(sink, err);
	sink->frames.count = 0;
	return status;
}

struct unit_scale import_unit(struct str name)
{
	static const struct {
		const char *name, *symbol;
		struct unit_scale scale;
	} units[] = {
		{ "nanosecond", "ns", { "ns", 1 } },
		{ "microsecond", "us", { "ns", NS_PER_US } },
		{ "millisecond", "ms", { "ns", NS_PER_MS } },
		{ "second", "s", { "ns", NS_PER_S } },
		{ "byte", "B", { "bytes", 1 } },
		{ "kilobyte", "kB", { "bytes", 1 << 10 } },
		{ "megabyte", "MB", { "bytes", 1 << 20 } },
	};
	struct str singular = name;

	str_cut_suffix(&singular, STR("s"));
	for (size_t i = 0; i < ARRAY_LEN(units); i++) {
		if (str_equal(singular, str_from(units[i].name)) ||
		    str_equal(name, str_from(units[i].symbol)))
			return units[i].scale;
	}
	return (struct unit_scale){ NULL, 1 };
}

int import_start_folded(struct sink *sink, struct folded_source *source, struct error *err)
{
	struct profile *profile = sink->profile;
	const char *event = meta_text(source->meta, "event");

	if (!sink->selection.in_range) {
		profile->differential = source->differential;
		profile->time_order |= meta_text_is(source->meta, "order", "time");
	} else if (profile->differential != source->differential) {
		return error_set(err, SINK_COLUMNS_DIFFER);
	}
	sink->given_comm_depth = comm_depth(&(struct profile){ .meta = *source->meta });
	source->kept_before = sink->selection.in_range;
	source->counts_samples =
		meta_text_is(source->meta, "unit", "samples") && !source->differential;
	source->sample = (struct sample){
		.fields = SAMPLE_SUM,
		.event = str_from(event ? event : ""),
		/* Totals of one side would make the output read as an ordinary profile. */
		.sum = { .in_order = true,
			 .in_meta = meta_exists(source->meta) || source->differential },
	};
	return 0;
}

int import_folded_stack(struct sink *sink, struct folded_source *source, struct weight weight,
			struct weight before, struct error *err)
{
	struct sample_sum *sum = &source->sample.sum;

	sum->weight = weight;
	sum->before = before;
	sum->samples = source->counts_samples && !weight.fraction ? weight.whole : 0;
	return import_sample(sink, &source->sample, err);
}

int import_end_folded(struct sink *sink, const struct folded_source *source, struct error *err)
{
	sink->given_comm_depth = 0;
	if (sink->selection.in_range == source->kept_before)
		return 0;
	sink->lacks_comm_depth |= !meta_has(source->meta, META_THREAD_FRAMES);
	return meta_join(&sink->given_meta, source->meta, err);
}

static int use_times(const struct fold_settings *settings, struct profile *profile,
		     struct error *err)
{
	if (settings->range.is_set && select_range(profile, &settings->range, err) < 0)
		return -1;
	return settings->time_order ? profile_order_by_time(profile, err) : 0;
}

int import_profile(struct sink *sink, struct profile *profile, struct error *err)
{
	if (profile->timeline.exists && use_times(sink->settings, profile, err) < 0)
		return -1;

	struct folded_source source = { .meta = &profile->meta,
					.differential = profile->differential };
	frame_list names = { 0 };
	uint32_t *leaves = xcalloc(tree_count(&profile->tree), sizeof(*leaves));
	bool keeps_order = profile->time_order && sink->ordered_samples == sink->selection.seen;
	int status = import_start_folded(sink, &source, err);

	source.sample.sum.has_own_times = profile->timeline.exists;
	sink->profile->time_order |= keeps_order;
	vec_foreach (name, &profile->names.strings)
		import_folded_frame(sink, *name, &names);
	for (size_t i = 0; i < profile->stacks.count && names.items && status == 0; i++) {
		const struct stack *stack = &profile->stacks.items[i];

		for (uint32_t node = stack->node; node != TREE_ROOT;
		     node = tree_parent(&profile->tree, node))
			vec_push(&sink->frames, names.items[tree_name(&profile->tree, node)]);
		status = import_folded_stack(sink, &source, stack->weight, stack->before, err);
		leaves[stack->node] = sink->last_leaf;
	}
	if (status == 0 && sink->settings->timeline &&
	    sink->selection.in_range > source.kept_before)
		timeline_append(&sink->profile->timeline, &profile->timeline, leaves);
	free(leaves);
	vec_deinit(&names);
	if (keeps_order)
		sink->ordered_samples = sink->selection.seen;
	return status < 0 ? -1 : import_end_folded(sink, &source, err);
}
