/* pexport: writes folded stacks in the formats of other profile viewers. */
#include <unistd.h>

#include "filters/pexport/export.h"
#include "lib/cli/tool.h"
#include "lib/formats/folded.h"

static const struct export_format *const formats[] = { &export_pprof, &export_speedscope,
						       &export_firefox, &export_callgrind,
						       &export_json };

static const struct export_format *format;
static bool keep_time_order;

static int set_format(const char *value, void *target, struct error *err)
{
	const char *names[ARRAY_LEN(formats) + 1] = { 0 };

	for (size_t i = 0; i < ARRAY_LEN(formats); i++)
		names[i] = formats[i]->name;

	int choice = option_choose(value, names, err);
	if (choice < 0)
		return -1;
	format = formats[choice];
	return 0;
}

static const struct option_spec options[] = {
	{ "format", 'f', "FORMAT", "pprof, speedscope, firefox, callgrind or json", set_format,
	  NULL },
	{ "time-order", 0, NULL, "keep the input's order, for speedscope and firefox", option_true,
	  &keep_time_order },
	{ 0 },
};

static const struct tool tool = {
	.name = "pexport",
	.operands = "--format FORMAT [FILE...]",
	.summary =
		"Writes folded stacks for other viewers: pprof, Pyroscope and Parca (pprof),\n"
		"speedscope, the Firefox Profiler, KCachegrind (callgrind) and d3-flame-graph (json).\n",
	.examples =
		"  prec ./app | pcollapse | pdemangle | pexport --format pprof > app.pb.gz\n"
		"  pexport --format speedscope -o app.speedscope.json app.folded\n"
		"  prec --wall ./app | pcollapse --timeline | pdemangle | pexport -f firefox > app.json\n"
		"  pexport --format callgrind -o callgrind.out.app app.folded\n",
	.options = { options, folded_option_table },
};

static int export_files(char *const *paths, struct output *out, struct error *err)
{
	struct folded_options reading = folded_flags;
	struct profile profile;

	if (format->is_binary && isatty(out->fd))
		return error_set(err, "%s is a binary format, not for a terminal; give -o FILE",
				 format->name);
	if (keep_time_order)
		reading.order = ORDER_KEEP;
	reading.keeps_times = format->keeps_times;
	reading.times_warning =
		"the samples' times are dropped: only speedscope and firefox hold them";
	profile_init(&profile);

	int status = folded_read(paths, &reading, &profile, err);
	if (status == 0)
		status = export_profile(&profile, format, out, err);
	profile_deinit(&profile);
	return status;
}

int main(int argc, char **argv)
{
	struct tool_call call = tool_start(&tool, argc, argv);
	struct output out;
	struct error err;

	if (!format)
		tool_usage_error("choose --format pprof, speedscope, firefox, callgrind or json");
	if (keep_time_order && !format->keeps_time_order)
		tool_usage_error("the %s format has no order of time, so --time-order cannot apply",
				 format->name);
	tool_open_output(&out, call.output_path);
	return tool_finish(&out, export_files(call.operands, &out, &err), &err);
}
