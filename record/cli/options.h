/* prec's command line. */
#pragma once

#include "record/model/settings.h"

struct call {
	struct settings settings;
	char **command; /* NULL-terminated, and maybe empty */
	const char *input_path, *output_path, *kallsyms_path;
	const char *unwinder_name; /* NULL for the default */
	bool doctor, list_events;
};

/* Exits on a wrong call, --help or --version. The result lasts until prec ends. */
struct call *options_read(int argc, char **argv);

/* The same for the static build, which refuses all that --raw does not need. */
struct call *options_read_raw_only(int argc, char **argv);
