#include "lib/tool/filter.h"

#include "lib/profile/frame_kinds.h"

static bool keep_time_order, drop_meta;

const struct option_spec filter_option_table[] = {
	{ "time-order", 0, NULL, "keep the input's order instead of sorting", option_true,
	  &keep_time_order },
	{ "no-meta", 0, NULL, "leave out the metadata line", option_true, &drop_meta },
	{ 0 },
};

struct folded_options filter_reading_options(void)
{
	struct folded_options options = folded_flags;

	options.keeps_times = true;
	if (keep_time_order)
		options.order = ORDER_KEEP;
	return options;
}

bool filter_drops_meta(void)
{
	return drop_meta;
}

int filter_run(const struct tool_call *call, filter_fn *change)
{
	struct folded_options options = filter_reading_options();
	struct profile profile;
	struct output out;
	struct error err;

	tool_open_output(&out, call->output_path);
	profile_init(&profile);

	int status = folded_read(call->operands, &options, &profile, &err);
	if (status == 0)
		status = change(&profile, &err);
	if (drop_meta)
		meta_deinit(&profile.meta);
	frame_kinds_prune(&profile);
	if (status == 0)
		status = folded_write(&profile, &out, &err);
	profile_deinit(&profile);
	return tool_finish(&out, status, &err);
}
