#include "filters/pexport/export.h"

#include <inttypes.h>

#include "lib/analysis/overview.h"
#include "lib/base/clock.h"
#include "lib/base/diag.h"
#include "lib/base/utf8.h"
#include "lib/names/frame.h"

#define GAPS_SORTED_MAX 10000

static int fix_names(struct profile *profile, const char *format_name, struct error *err)
{
	uint32_t count = strtab_count(&profile->names), changed = 0;
	VEC(uint32_t) name_map = { 0 };
	struct buf valid = { 0 };
	struct str example = STR("");

	for (uint32_t id = 0; id < count; id++) {
		struct str name = strtab_get(&profile->names, id);

		valid.len = 0;
		utf8_add_valid(&valid, name);
		if (valid.len != name.len && !changed++)
			example = name;
		vec_push(&name_map, valid.len == name.len
					    ? id
					    : strtab_intern(&profile->names, buf_str(&valid)));
	}
	for (uint32_t id = count; id < strtab_count(&profile->names); id++)
		vec_push(&name_map, id);
	if (changed)
		diag_warn("%s needs UTF-8, so U+FFFD replaces invalid bytes in %" PRIu32
			  " of the names, such as \"%.*s\"",
			  format_name, changed, STR_BRIEF(example));

	int status = changed ? profile_rename(profile, name_map.items, err) : 0;
	vec_deinit(&name_map);
	buf_deinit(&valid);
	return status;
}

/* The least power of ten that makes every weight whole. */
static uint64_t scale_needed(const struct profile *profile)
{
	uint64_t step = WEIGHT_ONE;

	vec_foreach (stack, &profile->stacks) {
		while (stack->weight.fraction % step)
			step /= 10;
	}
	return WEIGHT_ONE / step;
}

static bool scale_weight(struct weight *weight, uint64_t scale)
{
	uint64_t decimals = weight->fraction / (WEIGHT_ONE / scale);

	weight->fraction = 0;
	return !__builtin_mul_overflow(weight->whole, scale, &weight->whole) &&
	       !__builtin_add_overflow(weight->whole, decimals, &weight->whole);
}

static int make_whole(struct exporter *exporter, struct profile *profile,
		      const struct export_format *format, struct error *err)
{
	exporter->scale = scale_needed(profile);
	if (!scale_weight(&exporter->total, exporter->scale) ||
	    exporter->total.whole > format->whole_total_max)
		return error_set(err,
				 "%s holds whole weights that add up to at most %" PRIu64
				 "; %s, or use --format speedscope",
				 format->name, format->whole_total_max,
				 exporter->scale > 1 ? "round the weights to fewer decimals"
						     : "scale the weights down");
	if (exporter->scale == 1)
		return 0;
	vec_foreach (stack, &profile->stacks)
		scale_weight(&stack->weight, exporter->scale);
	diag_warn("%s holds whole weights, so each is multiplied by %" PRIu64
		  " and the unit says so",
		  format->name, exporter->scale);
	return 0;
}

static int fit_weights(struct exporter *exporter, struct profile *profile,
		       const struct export_format *format, struct error *err)
{
	vec_foreach (stack, &profile->stacks) {
		if (!weight_add(&exporter->total, stack->weight))
			return error_set(err, WEIGHT_OVERFLOW_TEXT);
	}
	if (format->is_for_javascript && !export_fits_double(weight_of(exporter->total.whole)))
		diag_warn(
			"the weights add up to more than 2^53; they are written exactly, but JavaScript will round them");
	return format->whole_total_max ? make_whole(exporter, profile, format, err) : 0;
}

int export_profile(struct profile *profile, const struct export_format *format, struct output *out,
		   struct error *err)
{
	struct exporter exporter = { .profile = profile, .scale = 1, .out = out };

	if (profile->differential)
		return error_set(
			err,
			"this is a differential, with two weights on each line; export the two profiles one at a time, or give --no-diff if the first number is part of a name");
	if (profile->time_order && (!format->keeps_time_order || profile->timeline.exists) &&
	    profile_forget_order(profile, err) < 0)
		return -1;
	if (format->needs_utf8 && fix_names(profile, format->name, err) < 0)
		return -1;
	if (fit_weights(&exporter, profile, format, err) < 0)
		return -1;
	timeline_sort_tracks(&profile->timeline);
	outline_init(&exporter.outline, profile, NULL);
	format->write(&exporter);
	outline_deinit(&exporter.outline);
	return 0;
}

struct export_frame export_split(struct str text)
{
	struct frame_parts parts = frame_split(text);
	struct export_frame frame = { .module = parts.module, .qualified = text, .file = STR("") };

	/* A line that would not come back as the same digits stays in the name. */
	if (parts.file.len && parts.line.ptr[0] != '0' && str_to_u64(parts.line, &frame.line) &&
	    frame.line <= INT32_MAX) {
		frame.file = parts.file;
		frame.qualified = str_between(text.ptr, parts.file.ptr - 1);
	} else {
		frame.line = 0;
	}
	frame.name = str_between(parts.name.ptr, str_end(frame.qualified));
	return frame;
}

const char *export_unit(const struct exporter *exporter)
{
	const char *unit = meta_text(&exporter->profile->meta, "unit");

	return unit ? unit : "samples";
}

char *export_ending(const struct exporter *exporter)
{
	struct buf line = { 0 };

	overview_add_ending(&line, &exporter->profile->meta);

	char *text = str_dup(str_trim(buf_str(&line)));
	buf_deinit(&line);
	return text;
}

char *export_title(const struct exporter *exporter)
{
	const struct meta *meta = &exporter->profile->meta;
	char *ending = export_ending(exporter);
	char *title = xasprintf("%s%s%s", meta_text(meta, "command") ?: meta_text(meta, "event") ?: "profile", *ending ? ": " : "", ending);

	free(ending);
	return title;
}

/* Many parsers, jansson included, refuse an integer that needs all 64 bits, but take a real. */
void export_add_number(struct buf *buf, struct weight weight)
{
	weight_format(buf, weight);
	if (!weight.fraction && weight.whole > INT64_MAX)
		buf_add(buf, STR(".0"));
}

static int compare_gaps(const void *left, const void *right)
{
	uint64_t a = *(const uint64_t *)left, b = *(const uint64_t *)right;

	return (a > b) - (a < b);
}

uint64_t export_usual_gap_ns(const timed_list *samples)
{
	VEC(uint64_t) gaps = { 0 };

	for (size_t i = 1; i < samples->count; i += samples->count / GAPS_SORTED_MAX + 1)
		vec_push(&gaps, samples->items[i].time_ns - samples->items[i - 1].time_ns);
	vec_sort(&gaps, compare_gaps);

	uint64_t median_ns = gaps.count ? gaps.items[gaps.count / 2] : 0;
	vec_deinit(&gaps);
	return median_ns ?: NS_PER_MS;
}

void export_add_meta(const struct exporter *exporter, struct buf *buf)
{
	struct buf line = { 0 };

	meta_format(&exporter->profile->meta, &line);
	if (line.len)
		buf_add(buf,
			str_between(str_find_char(buf_str(&line), '{'), line.data + line.len - 1));
	buf_deinit(&line);
}

struct open_frame {
	uint32_t name;
	struct weight self, total;
};

typedef VEC(struct open_frame) open_frames;

static void leave_frames(open_frames *open, size_t count, const struct export_visitor *visitor,
			 void *context)
{
	for (; count && open->count; count--) {
		struct open_frame frame = open->items[--open->count];

		if (open->count)
			weight_add(&vec_last(open).total, frame.total);
		visitor->leave(context, frame.name, frame.self, frame.total);
	}
}

void export_walk(const struct exporter *exporter, const struct export_visitor *visitor,
		 void *context)
{
	const uint32_t *name = exporter->outline.frames.items;
	open_frames open = { 0 };

	vec_foreach (step, &exporter->outline.steps) {
		leave_frames(&open, step->drop, visitor, context);
		for (uint32_t i = 0; i < step->add; i++, name++) {
			vec_push(&open, (struct open_frame){ .name = *name });
			visitor->enter(context, *name);
		}
		if (open.count) {
			weight_add(&vec_last(&open).self, step->stack->weight);
			weight_add(&vec_last(&open).total, step->stack->weight);
		}
	}
	leave_frames(&open, open.count, visitor, context);
	vec_deinit(&open);
}
