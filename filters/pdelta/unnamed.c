#include "filters/pdelta/unnamed.h"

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

static int merge_functions(const struct unnamed *all, struct profile *profile, struct error *err)
{
	uint32_t count = strtab_count(&profile->names);
	uint32_t *name_map = xcalloc(count, sizeof(*name_map));
	struct buf text = { 0 };

	for (uint32_t name = 0; name < count; name++) {
		struct frame_parts parts = frame_split(strtab_get(&profile->names, name));

		name_map[name] = name;
		parts.name = frame_without_function_start(parts.name);
		if (!must_merge(all, parts.name))
			continue;
		text.len = 0;
		frame_join(&text, &parts);
		name_map[name] = strtab_intern(&profile->names, buf_str(&text));
	}

	int status = profile_rename(profile, name_map, err);
	buf_deinit(&text);
	free(name_map);
	return status;
}

int unnamed_match(struct profile *before, struct profile *after, struct error *err)
{
	struct unnamed all = { 0 };
	int status = 0;

	add_side(&all, before, SIDE_BEFORE);
	add_side(&all, after, SIDE_AFTER);
	if (all.has_functions[SIDE_BEFORE])
		status = merge_functions(&all, before, err);
	if (all.has_functions[SIDE_AFTER] && status == 0)
		status = merge_functions(&all, after, err);
	strtab_deinit(&all.old_functions);
	strtab_deinit(&all.module_names);
	vec_deinit(&all.modules);
	return status;
}
