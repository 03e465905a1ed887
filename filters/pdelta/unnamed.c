#include "filters/pdelta/unnamed.h"

#include "lib/analysis/rename.h"
#include "lib/names/frame.h"

struct unnamed_module {
	bool is_in[2];
	/* Its functions' frames in the new tree, and those whose function the old one has too. */
	uint32_t frame_count, matched_count;
};

struct unnamed {
	bool has_functions[2];
	struct strtab old_functions, module_names;
	VEC(struct unnamed_module) modules; /* by name */
};

static void add_side(struct unnamed *all, const struct profile *profile, enum profile_side side)
{
	for (uint32_t node = 1; node < tree_count(&profile->tree); node++) {
		struct str frame = profile_name(profile, node);
		struct str name = str_find_char(frame, '[') ? frame_split(frame).name : STR("");

		if (!frame_is_bracketed(name))
			continue;

		uint32_t id = strtab_intern(&all->module_names, frame_without_function_start(name));
		vec_extend(&all->modules, (size_t)id + 1);

		struct unnamed_module *module = &all->modules.items[id];
		module->is_in[side] = true;
		if (!frame_is_unnamed_function(name))
			continue;
		all->has_functions[side] = true;
		if (side == SIDE_BEFORE) {
			strtab_intern(&all->old_functions, name);
		} else {
			module->frame_count++;
			module->matched_count +=
				strtab_find(&all->old_functions, name) != STRTAB_NONE;
		}
	}
}

/* A change leaves the functions before it in place, so a few shared ones show nothing. */
static bool must_merge(const struct unnamed *all, struct str module_name)
{
	uint32_t id = strtab_find(&all->module_names, module_name);

	if (id == STRTAB_NONE)
		return false;

	const struct unnamed_module *module = &all->modules.items[id];
	return module->is_in[SIDE_BEFORE] && module->is_in[SIDE_AFTER] &&
	       module->matched_count <= module->frame_count / 2;
}

static bool merge_function(const void *all, uint32_t id, struct str name, struct buf *text)
{
	struct frame_parts parts = frame_split(name);

	parts.name = frame_without_function_start(parts.name);
	if (!must_merge(all, parts.name))
		return false;
	frame_join(text, &parts);
	return true;
}

int unnamed_match(struct profile *before, struct profile *after, struct error *err)
{
	struct unnamed all = { 0 };
	int status = 0;

	add_side(&all, before, SIDE_BEFORE);
	add_side(&all, after, SIDE_AFTER);
	if (all.has_functions[SIDE_BEFORE])
		status = rename_frames(before, merge_function, &all, err);
	if (all.has_functions[SIDE_AFTER] && status == 0)
		status = rename_frames(after, merge_function, &all, err);
	strtab_deinit(&all.old_functions);
	strtab_deinit(&all.module_names);
	vec_deinit(&all.modules);
	return status;
}
