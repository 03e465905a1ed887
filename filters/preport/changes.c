#include "filters/preport/changes.h"

#include "lib/profile/comm.h"

static int init_joint_profile(struct changes *changes, const struct profile *differential,
			      struct error *err)
{
	struct profile *joint = &changes->joint_profile;
	struct weight sum = weight_of(0);

	*joint = (struct profile){ .names = differential->names, .tree = differential->tree };
	vec_foreach (stack, &differential->stacks) {
		struct weight larger = weight_compare(stack->before, stack->weight) > 0
					       ? stack->before
					       : stack->weight;

		if (!weight_add(&sum, larger))
			return error_set(err, WEIGHT_OVERFLOW_TEXT);
		vec_push(&joint->stacks, (struct stack){ .node = stack->node, .weight = larger });
	}
	meta_set_number(&joint->meta, META_THREAD_FRAMES, weight_of(comm_depth(differential)));
	return 0;
}

int changes_init(struct changes *changes, const struct profile *differential,
		 enum grouping grouping, struct error *err)
{
	const struct overview *overviews[] = { [SIDE_AFTER] = &changes->comparison.after,
					       [SIDE_BEFORE] = &changes->comparison.before };
	const struct costs *joint = &changes->joint;

	*changes = (struct changes){ 0 };
	if (comparison_init(&changes->comparison, differential, false, NULL, err) < 0 ||
	    init_joint_profile(changes, differential, err) < 0 ||
	    costs_init(&changes->joint, &changes->joint_profile, grouping, err) < 0)
		return -1;
	for (size_t side = 0; side < ARRAY_LEN(overviews); side++) {
		changes->sides[side] = costs_of_part(joint, overviews[side]);
		changes->group_costs[side] =
			costs_sum_by(&changes->sides[side], joint->group_at, joint->groups.count);
	}
	return 0;
}

void changes_deinit(struct changes *changes)
{
	for (size_t side = 0; side < ARRAY_LEN(changes->sides); side++) {
		free(changes->sides[side].cost_at);
		free(changes->group_costs[side]);
	}
	costs_deinit(&changes->joint);
	vec_deinit(&changes->joint_profile.stacks);
	meta_deinit(&changes->joint_profile.meta);
	comparison_deinit(&changes->comparison);
}

void changes_add_notes(struct buf *lines, const struct changes *changes)
{
	struct buf before = { 0 }, after = { 0 };

	comparison_add_caveats(lines, &changes->comparison);
	costs_add_remarks(&before, &changes->sides[SIDE_BEFORE]);
	costs_add_remarks(&after, &changes->sides[SIDE_AFTER]);
	comparison_add_lines(lines, buf_str(&before), buf_str(&after));
	buf_deinit(&before);
	buf_deinit(&after);
}
