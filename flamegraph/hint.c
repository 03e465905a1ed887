/* For a terminal, where XML would be of no use: what was read, and how to get the picture. */
#include "flamegraph/caption.h"
#include "flamegraph/format.h"

static void write_hint(const struct graph *graph, struct output *out)
{
	struct caption caption;

	caption_init(&caption, graph);
	buf_printf(
		&out->buf,
		"pflame: read %s\n"
		"The graph is an SVG picture, which a terminal cannot show. Add \"> flame.svg\" or\n"
		"\"-o flame.svg\" and open that in a browser, or add \"--format svg\" to see the XML.\n",
		caption.summary.ptr);
	caption_deinit(&caption);
}

const struct format format_hint = { .write = write_hint };
