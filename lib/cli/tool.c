#include "lib/cli/tool.h"

#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <sys/stat.h>
#include <unistd.h>

#include "lib/base/diag.h"
#include "lib/base/temp_file.h"

#define STATUS_OF_SIGNAL(signo) (128 + (signo))

static struct tool current;
static volatile sig_atomic_t interrupted;

static struct {
	const char *output_path;
	bool quiet, help, version;
} common;

static const struct option_spec common_options[] = {
	{ "output", 'o', "FILE", "write to FILE, replacing it once the output is whole",
	  option_string, &common.output_path },
	{ "quiet", 'q', NULL, "print nothing but errors", option_true, &common.quiet },
	{ "help", 'h', NULL, "show this help", option_true, &common.help },
	{ "version", 'V', NULL, "show the version", option_true, &common.version },
	{ 0 },
};

void tool_usage_error(const char *format, ...)
{
	struct buf message = { 0 };
	va_list args;

	va_start(args, format);
	buf_vprintf(&message, format, args);
	va_end(args);
	diag_error("%s; see %s --help", buf_cstr(&message), current.name);
	temp_file_remove();
	_exit(current.usage_status);
}

void tool_open_output(struct output *out, const char *path)
{
	struct error err;

	if (output_open(out, path, &err) < 0)
		diag_die("%s", err.text);
}

int tool_finish(struct output *out, int status, struct error *err)
{
	if (status < 0)
		output_discard(out);
	else if (output_commit(out, err) == 0)
		return interrupted ? STATUS_OF_SIGNAL(SIGINT) : 0;
	/* Seen only where the caller ignores SIGPIPE, which would otherwise have ended the tool. */
	if (out->write_errno == EPIPE)
		return STATUS_OF_SIGNAL(SIGPIPE);
	diag_error("%s", err->text);
	return current.failure_status;
}

static _Noreturn void answer_and_exit(const struct option_spec *const *tables)
{
	struct output out;
	struct error err;

	tool_open_output(&out, NULL);
	if (common.help) {
		buf_printf(&out.buf, "Usage: %s [OPTIONS] %s\n%s\nOptions:\n", current.name,
			   current.operands ? current.operands : "[FILE...]", current.summary);
		options_describe(tables, &out.buf);
		buf_printf(&out.buf, "\nExamples:\n%s\nThe manual has the rest: man %s\n",
			   current.examples, current.name);
	} else {
		buf_printf(&out.buf, "%s (pflame) %s\n", current.name, PFLAME_VERSION);
	}
	exit(tool_finish(&out, 0, &err));
}

static bool reads_a_pipe(char **paths)
{
	for (; *paths; paths++) {
		struct stat st;
		int status =
			strcmp(*paths, "-") == 0 ? fstat(STDIN_FILENO, &st) : stat(*paths, &st);

		if (status == 0 && (S_ISFIFO(st.st_mode) || S_ISSOCK(st.st_mode)))
			return true;
	}
	return false;
}

static void note_interrupt(int signo)
{
	interrupted = 1;
	temp_file_watch(signo);
}

void tool_survive_interrupt_if_piped(char **paths)
{
	struct sigaction action = { .sa_handler = note_interrupt,
				    .sa_flags = SA_RESTART | SA_RESETHAND };
	struct sigaction old;

	/* A shell starts background jobs with SIGINT ignored, and means it. */
	if (reads_a_pipe(paths) && sigaction(SIGINT, NULL, &old) == 0 && old.sa_handler != SIG_IGN)
		sigaction(SIGINT, &action, NULL);
}

/*
 * If a standard descriptor is closed, the next file opened takes its number, and messages could
 * land in the output. Fill the gap with one that fails as a closed one does.
 */
static void reserve_standard_descriptors(void)
{
	for (int fd = STDIN_FILENO; fd <= STDERR_FILENO; fd++) {
		if (fcntl(fd, F_GETFD) < 0)
			open("/", O_PATH | O_CLOEXEC);
	}
}

struct tool_call tool_start(const struct tool *tool, int argc, char **argv)
{
	static char *standard_input[] = { "-", NULL };
	const struct option_spec *tables[TOOL_TABLES_MAX + 2] = { 0 };
	struct error err;
	size_t count = 0;

	current = *tool;
	current.failure_status = tool->failure_status ? tool->failure_status : 1;
	current.usage_status = tool->usage_status ? tool->usage_status : 2;
	diag_init(tool->name, current.failure_status);
	reserve_standard_descriptors();

	for (; count < TOOL_TABLES_MAX && tool->options[count]; count++)
		tables[count] = tool->options[count];
	tables[count] = common_options;

	int first = options_parse(tables, tool->runs_command, argc, argv, &err);
	if (first < 0)
		tool_usage_error("%s", err.text);
	if (common.help || common.version)
		answer_and_exit(tables);
	diag_set_quiet(common.quiet);

	struct tool_call call = { argv + first, common.output_path, first < argc };
	if (call.output_path && strcmp(call.output_path, "-") == 0)
		call.output_path = NULL;
	if (tool->runs_command)
		return call;
	if (first == argc)
		call.operands = standard_input;
	tool_survive_interrupt_if_piped(call.operands);
	return call;
}
