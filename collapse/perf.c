/* The text of perf script, prec and simpleperf. Its reader is shared with pannotate. */
#include "collapse/formats.h"
#include "lib/perf_script/script.h"

static int read_perf_script(struct input *in, struct sink *sink, struct error *err)
{
	int status = perf_script_read(in, sink, NULL, err);

	return status == PERF_SCRIPT_MISTAKEN ? FORMAT_MISTAKEN : status;
}

static bool claims_text(struct str head, enum content content)
{
	return perf_script_may_be(content);
}

const struct format format_perf_script = { .name = "perf script text",
					   .claims = claims_text,
					   .read = read_perf_script };
