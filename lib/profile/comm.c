#include "lib/profile/comm.h"

#include <sys/param.h>

#include "lib/names/frame.h"
#include "lib/profile/profile.h"

uint32_t comm_depth(const struct profile *profile)
{
	uint64_t depth = meta_number(&profile->meta, META_THREAD_FRAMES).whole;

	return (uint32_t)MIN(depth, STACK_FRAMES_MAX);
}

void comm_set_depth(struct profile *profile, uint32_t depth)
{
	if (meta_exists(&profile->meta))
		meta_set_number(&profile->meta, META_THREAD_FRAMES, weight_of(depth));
}

void comm_limit_depth(struct profile *profile, uint32_t depth)
{
	if (depth < comm_depth(profile))
		comm_set_depth(profile, depth);
}

static bool *find_down_to(const struct profile *profile, uint32_t depth)
{
	const struct tree *tree = &profile->tree;
	bool *is_comm = xcalloc(tree_count(tree), sizeof(*is_comm));
	uint32_t *depths = depth ? tree_depths(tree) : NULL;

	for (uint32_t node = 1; depths && node < tree_count(tree); node++)
		is_comm[node] = depths[node] <= depth &&
				(depths[node] == 1 || is_comm[tree_parent(tree, node)]) &&
				!frame_is_marker(profile_name(profile, node));
	free(depths);
	return is_comm;
}

bool *comm_find_nodes(const struct profile *profile)
{
	return find_down_to(profile, comm_depth(profile));
}

void comm_copy_depth(struct profile *profile, const struct profile *other)
{
	if (meta_has(&profile->meta, META_THREAD_FRAMES) || !comm_depth(other))
		return;

	bool *would_be_comm = find_down_to(profile, comm_depth(other));
	bool *is_comm = comm_find_nodes(other);
	bool *names_thread = xcalloc(strtab_count(&other->names), sizeof(*names_thread));
	bool fits = true;

	for (uint32_t node = 1; node < tree_count(&other->tree); node++)
		names_thread[tree_name(&other->tree, node)] |= is_comm[node];
	for (uint32_t node = 1; node < tree_count(&profile->tree) && fits; node++) {
		uint32_t name = would_be_comm[node]
					? strtab_find(&other->names, profile_name(profile, node))
					: STRTAB_NONE;

		fits = name == STRTAB_NONE || names_thread[name];
	}
	if (fits)
		comm_set_depth(profile, comm_depth(other));
	free(names_thread);
	free(is_comm);
	free(would_be_comm);
}
