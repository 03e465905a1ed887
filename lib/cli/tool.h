/* The conventions that all tools share: common options, Ctrl-C, the output and the exit status. */
#pragma once

#include "lib/cli/options.h"
#include "lib/io/output.h"

#define PFLAME_VERSION "0.1.0"
#define TOOL_TABLES_MAX 4

struct tool {
	const char *name;
	const char *operands; /* for the usage line; "[FILE...]" if NULL */
	const char *summary;  /* for --help, like examples: whole lines */
	const char *examples;
	/* Besides -o, -q, --help and --version. */
	const struct option_spec *options[TOOL_TABLES_MAX];
	int failure_status; /* 1 if not set */
	int usage_status;   /* 2 if not set */
	/* The operands are a command, not inputs: options end there, and signals are left alone. */
	bool runs_command;
};

struct tool_call {
	/* NULL-terminated. A tool that reads files gets "-" if none was named. */
	char **operands;
	const char *output_path; /* NULL for standard output */
	bool has_operands;       /* on the command line */
};

/*
 * Applies the options; exits on a wrong call, --help or --version. If an input is a pipe, the tool
 * will survive the first SIGINT, so that it can finish with what the pipe's writer flushes.
 */
struct tool_call tool_start(const struct tool *tool, int argc, char **argv);

/* What tool_start() does for inputs, for a tool that has one among its options. */
void tool_survive_interrupt_if_piped(char **paths);

_Noreturn void tool_usage_error(const char *format, ...) __attribute__((format(printf, 1, 2)));

/* Opens the output, or dies. Call it before the work, so that a wrong path fails at once. */
void tool_open_output(struct output *out, const char *path);

/*
 * Ends the work, whose result is status. If that is negative, reports err and discards the output;
 * otherwise commits it. Returns what main() should.
 */
int tool_finish(struct output *out, int status, struct error *err);
