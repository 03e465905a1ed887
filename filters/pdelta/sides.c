#include "filters/pdelta/sides.h"

#include <sys/param.h>

#include "lib/base/diag.h"
#include "lib/encoding/json_build.h"
#include "lib/profile/comm.h"

int sides_check_units(const struct side *before, const struct side *after, struct error *err)
{
	const struct meta *old = &before->profile.meta, *new = &after->profile.meta;
	const char *old_unit = meta_text(old, "unit"), *new_unit = meta_text(new, "unit");
	const char *old_event = meta_text(old, "event"), *new_event = meta_text(new, "event");

	if (meta_exists(old) != meta_exists(new))
		diag_warn(
			"%s has no metadata, so units cannot be checked nor noise told from change; pcollapse --meta adds it",
			meta_exists(old) ? after->name : before->name);
	if (meta_texts_differ(old, new, "unit"))
		return error_set(
			err,
			"cannot compare profiles whose units differ: %s is in %s, and %s in %s; record both the same way, or make both with pcollapse --count",
			before->name, old_unit, after->name, new_unit);
	if (!meta_texts_differ(old, new, "event"))
		return 0;
	if (meta_text_is(new, "unit", "events") && !meta_events_are_alike(old_event, new_event))
		return error_set(
			err,
			"cannot compare profiles whose units differ: %s counts %s, and %s counts %s; record the same event, or make both with pcollapse --count",
			before->name, old_event, after->name, new_event);
	diag_warn("the events differ: %s has %s, and %s has %s", before->name, old_event,
		  after->name, new_event);
	return 0;
}

static void add_side_meta(struct meta *joined, const char *key, const struct meta *side)
{
	json_t *copy =
		must_allocate(meta_exists(side) ? json_deep_copy(side->object) : json_object());

	json_object_del(copy, "version");
	json_object_del(copy, META_THREAD_FRAMES);
	json_set(joined->object, key, copy);
}

static struct meta join_meta(const struct meta *before, const struct meta *after)
{
	static const char *const shared[] = { "event", "unit" };
	struct meta joined = { 0 };

	if ((!meta_exists(before) || !meta_exists(after)) && !meta_has(before, META_PARTIAL) &&
	    !meta_has(after, META_PARTIAL))
		return joined;
	meta_set_number(&joined, "version", weight_of(META_VERSION));
	for (size_t i = 0; i < ARRAY_LEN(shared); i++) {
		const char *text = meta_text(before, shared[i]);

		if (text && meta_text_is(after, shared[i], text))
			meta_set_text(&joined, shared[i], str_from(text));
	}
	add_side_meta(&joined, "before", before);
	add_side_meta(&joined, "after", after);
	return joined;
}

int sides_join(const struct side *before, struct side *after, struct error *err)
{
	struct profile *joined = &after->profile;
	struct meta meta = join_meta(&before->profile.meta, &joined->meta);
	uint32_t *node_map = profile_graft(joined, &before->profile);
	int status = 0;

	if (meta_has(&before->profile.meta, META_THREAD_FRAMES) &&
	    meta_has(&joined->meta, META_THREAD_FRAMES))
		meta_set_number(&meta, META_THREAD_FRAMES,
				weight_of(MIN(comm_depth(&before->profile), comm_depth(joined))));
	meta_deinit(&joined->meta);
	joined->meta = meta;
	joined->differential = true;
	for (size_t i = 0; i < before->profile.stacks.count && status == 0; i++) {
		const struct stack *old = &before->profile.stacks.items[i];

		status = profile_add(
			joined,
			(struct stack){ .node = node_map[old->node], .before = old->weight }, err);
	}
	free(node_map);
	return status;
}
