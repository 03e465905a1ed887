/* The prec that make static builds: it records with --raw, and does nothing that needs libdw. */
#include "lib/base/diag.h"
#include "lib/cli/tool.h"
#include "record/archive/archive.h"
#include "record/cli/options.h"
#include "record/live/live.h"
#include "record/perf/event_list.h"

int main(int argc, char **argv)
{
	struct call *call = options_read_raw_only(argc, argv);
	struct output out;
	struct error err;

	if (call->list_events) {
		tool_open_output(&out, call->output_path);
		return tool_finish(&out, events_list(&out, &err), &err);
	}
	if (call->settings.archive && archive_prepare(call->settings.archive, &err) < 0)
		diag_die("%s", err.text);
	return live_record(&call->settings, &recorder_raw, call->command, call->output_path);
}
