/* prec's command line. */
#pragma once

#include "record/settings.h"

struct call {
	struct settings settings;
	char **command; /* NULL-terminated, and maybe empty */
	const char *input_path, *output_path, *kallsyms_path;
	bool doctor, list_events;
};

/* Exits on a wrong call, --help or --version. The result lasts until prec ends. */
struct call *options_read(int argc, char **argv);
