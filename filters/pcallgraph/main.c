/* pcallgraph: the weighted call graph, as DOT or drawn by Graphviz. */
#include <unistd.h>

#include "filters/pcallgraph/graph.h"
#include "lib/base/diag.h"
#include "lib/profile/percent.h"
#include "lib/tool/view.h"

enum format {
	FORMAT_DOT,
	FORMAT_SVG,
	FORMAT_PNG,
	FORMAT_PDF
};

static const char *const format_names[] = { "dot", "svg", "png", "pdf", NULL };
static int format = FORMAT_DOT;

static struct limits limits = {
	.node_threshold = { 0, WEIGHT_ONE / 2 },
	.edge_threshold = { 0, WEIGHT_ONE / 10 },
	.max_nodes = 30,
	.caps_edges = true,
};

static int set_format(const char *value, void *target, struct error *err)
{
	format = option_choose(value, format_names, err);
	return format < 0 ? -1 : 0;
}

static int set_edge_threshold(const char *value, void *target, struct error *err)
{
	limits.caps_edges = false;
	return option_percent(value, target, err);
}

static const struct option_spec options[] = {
	{ "format", 'T', "FORMAT", "dot, or svg, png or pdf through Graphviz (dot)", set_format,
	  NULL },
	{ "max-nodes", 0, "N", "draw at most N functions (30)", option_count, &limits.max_nodes },
	{ "node-threshold", 0, "PERCENT", "leave out functions with less in total (0.5)",
	  option_percent, &limits.node_threshold },
	{ "edge-threshold", 0, "PERCENT", "leave out exactly the calls that weigh less",
	  set_edge_threshold, &limits.edge_threshold },
	{ 0 },
};

static const struct tool tool = {
	.name = "pcallgraph",
	.summary = "Write the weighted call graph of folded stacks, for Graphviz.\n",
	.examples = "  prec ./app | pcollapse | pdemangle | pcallgraph -T svg > calls.svg\n"
		    "  pcallgraph --max-nodes 80 app.folded > calls.dot\n"
		    "  pfocus --keep malloc app.folded | pcallgraph -T png -o malloc.png\n",
	.options = { options, folded_option_table },
};

static int show(const struct costs *costs, struct output *out, struct error *err)
{
	struct buf dot = { 0 };
	struct graph graph;
	int status = 0;

	if (format > FORMAT_SVG && isatty(out->fd))
		return error_set(err, "a terminal cannot show %s; give -o FILE",
				 format_names[format]);
	graph_init(&graph, costs, &limits);
	if (!graph.nodes.count)
		diag_warn("no function is left to draw%s",
			  costs->groups.count ? "; lower --node-threshold" : "");
	graph_add_dot(&dot, &graph);
	if (format == FORMAT_DOT)
		output_write(out, buf_str(&dot));
	else
		status = graphviz_render(buf_str(&dot), format_names[format], out, err);
	graph_deinit(&graph);
	buf_deinit(&dot);
	return status;
}

int main(int argc, char **argv)
{
	struct tool_call call = tool_start(&tool, argc, argv);

	return view_run(&call, BY_FUNCTION, show);
}
