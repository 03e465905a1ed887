#include "lib/analysis/time_select.h"

#include <sys/param.h>

#include "lib/base/clock.h"
#include "lib/base/diag.h"

#define NO_TIMES_TEXT \
	"%s needs the samples' times, and these stacks have none; make them with pcollapse --timeline"

static bool clip_sample(struct timed_sample *sample, size_t track, const void *context)
{
	const struct time_range *window = context;

	return timed_sample_clip(sample, window->start_ns, window->end_ns);
}

int select_range(struct profile *profile, const struct time_range *range, struct error *err)
{
	struct time_axis *axis = &profile->timeline.axis;
	struct time_range window = time_range_on_clock(range, axis->origin_ns);

	if (!profile->timeline.exists)
		return error_set(err, NO_TIMES_TEXT, "--range");
	if (profile_filter_samples(profile, clip_sample, &window, err) < 0)
		return -1;
	if (!profile->stacks.count)
		diag_warn("--range leaves no sample; the profile runs from %.6f to %.6f seconds",
			  (double)(axis->from_ns - axis->origin_ns) / NS_PER_S,
			  (double)(axis->to_ns - axis->origin_ns) / NS_PER_S);
	axis->from_ns = MAX(axis->from_ns, window.start_ns);
	axis->to_ns = MIN(axis->to_ns, window.end_ns);
	return 0;
}

static bool is_thread(const struct track_name *track, struct str item)
{
	uint64_t tid;

	return str_equal(item, track->thread) ||
	       (track->tid != TIMELINE_NO_ID && str_to_u64(item, &tid) &&
		tid == (uint64_t)track->tid);
}

static bool is_on_kept_track(struct timed_sample *sample, size_t track, const void *context)
{
	return ((const bool *)context)[track];
}

int select_threads(struct profile *profile, struct str list, struct error *err)
{
	struct timeline *timeline = &profile->timeline;

	if (!timeline->exists)
		return error_set(err, NO_TIMES_TEXT, "--thread");

	bool *is_kept = xcalloc(timeline->tracks.count, sizeof(*is_kept));
	do {
		struct str item = str_split(&list, ',');
		bool is_found = false;

		vec_foreach (track, &timeline->tracks) {
			if (is_thread(&track->name, item))
				is_found = is_kept[track - timeline->tracks.items] = true;
		}
		if (!is_found)
			diag_warn("--thread: no thread has the id or the name '%.*s'",
				  STR_BRIEF(item));
	} while (list.len);

	int status = profile_filter_samples(profile, is_on_kept_track, is_kept, err);
	free(is_kept);
	return status;
}
