/* pdemangle: makes C++, Rust and D names readable. */
#include "demangle/frames.h"
#include "demangle/text.h"
#include "lib/tool/filter.h"

static bool keep_params, shorten, is_text;
static struct demangler demangler;

static const struct option_spec options[] = {
	{ "params", 0, NULL, "keep parameter lists, and so tell overloads apart", option_true,
	  &keep_params },
	{ "short", 0, NULL, "fold template and generic arguments to <…>", option_true, &shorten },
	{ "text", 0, NULL, "filter any text, as c++filt does", option_true, &is_text },
	{ 0 },
};

static const struct tool tool = {
	.name = "pdemangle",
	.summary = "Demangle the C++, Rust and D names in folded stacks.\n",
	.examples = "  prec ./app | pcollapse | pdemangle | pflame > flame.svg\n"
		    "  pdemangle --short app.folded\n"
		    "  nm app | pdemangle --text --params\n",
	.options = { options, filter_option_table, folded_option_table },
};

static int change(struct profile *profile, struct error *err)
{
	return demangle_frames(&demangler, profile, err);
}

static int filter_text(const struct tool_call *call)
{
	struct output out;
	struct error err;
	int status = 0;

	tool_open_output(&out, call->output_path);
	for (char **path = call->operands; *path && status == 0; path++)
		status = demangle_text(&demangler, *path, &out, &err);
	return tool_finish(&out, status, &err);
}

int main(int argc, char **argv)
{
	struct tool_call call = tool_start(&tool, argc, argv);

	demangler_init(&demangler, keep_params, shorten);

	int status = is_text ? filter_text(&call) : filter_run(&call, change);
	worker_warn(&demangler.worker);
	demangler_deinit(&demangler);
	return status;
}
