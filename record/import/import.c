#include "record/import/import.h"

#include <signal.h>
#include <sys/stat.h>
#include <unistd.h>

#include "lib/base/clock.h"
#include "lib/input/detect.h"
#include "lib/profile/meta.h"
#include "record/import/source.h"
#include "record/output/archive_profile.h"
#include "record/output/summary.h"
#include "record/output/writer.h"

#define HEAD_SIZE 64
#define SNIFF_SIZE 4096

static const struct source *const sources[] = {
	&source_perf_data,  &source_operf,           &source_oprofile_session, &source_gmon,
	&source_gperftools, &source_gperftools_heap, &source_jemalloc,         NULL,
};

static int explain_unknown(struct saved_input *input, struct error *err)
{
	static const char formats[] =
		"prec -i reads perf.data, OProfile sessions and operf.data, gmon.out, and the profiles of gperftools and jemalloc";
	struct str head;

	if (input->is_directory)
		return error_set(err, "%s: this directory holds no profile; %s", input->path,
				 formats);
	if (data_file_peek(&input->file, SNIFF_SIZE, &head, err) < 0)
		return -1;
	if (!head.len)
		return error_set(err, "%s: the input is empty; did the command that makes it fail?",
				 input->file.name);

	enum content content = detect_content(head);
	const char *advice = detect_advice(content);
	/* Binary data whose magic is damaged may pass for lines of text. */
	bool is_guess = content == CONTENT_FOLDED || content == CONTENT_PERF_SCRIPT;
	if (advice && !(is_guess && str_find_char(head, '\0')))
		return error_set(err, "%s: %s", input->file.name, advice);
	return error_set(err, "%s: unknown format; %s, and pcollapse reads text", input->file.name,
			 formats);
}

static int convert(const struct source *source, struct saved_input *input, struct output *out,
		   struct error *err)
{
	struct origin origin = { .sampler = source->name,
				 .saved_ns = input->saved_ns,
				 .saved_uid = input->saved_uid };
	struct session session;
	struct writer writer;

	if (input->settings->exe && !source->takes_exe)
		return error_set(
			err,
			"%s: --exe is for gmon.out, and %s data names its own binaries; if they have moved, use --sysroot",
			input->is_directory ? input->path : input->file.name, source->name);
	if (writer_start(&writer, out, input->settings, &origin, err) < 0)
		return -1;
	session_init(&session, input->settings, &origin, &writer.queue);
	input->origin = &origin;
	input->session = &session;
	input->naming = writer.naming;

	int status = source->read(input, err);
	struct outcome outcome = input->outcome;

	if (status < 0 || import_stopping_signal())
		outcome.partial = PARTIAL_CUT;
	if (!outcome.duration_ns)
		outcome.duration_ns = session_duration_ns(&session);
	while (session_settle(&session, NAME_WAIT_NONE))
		continue;
	session_conclude(&session, &outcome);
	if (status == 0 && !session.sample_count)
		status = error_set(
			err,
			"%s: the profile holds no samples; did the program run for long enough?",
			input->is_directory ? input->path : input->file.name);
	/* After damage, what was read before it still goes down the pipe, with its account. */
	if (session.sample_count)
		writer_close(&writer, &outcome);
	else
		writer_cancel(&writer);
	writer_join(&writer);
	if (status == 0 && !out->write_errno)
		summary_print(
			&(struct summary){ &origin, &outcome, &writer.counts, writer.naming });
	if (status == 0 && !out->write_errno)
		status = archive_profile(&session, writer.naming, input->settings, err);
	writer_deinit(&writer);
	session_deinit(&session);
	buf_deinit(&origin.command);
	buf_deinit(&origin.arguments);
	buf_deinit(&origin.report.meta_line);
	buf_deinit(&origin.report.figures);
	arena_deinit(&input->arena);
	return status;
}

static int detect_and_convert(struct saved_input *input, struct output *out, struct error *err)
{
	if (!input->is_directory && data_file_peek(&input->file, HEAD_SIZE, &input->head, err) < 0)
		return -1;
	for (const struct source *const *source = sources; *source; source++) {
		if ((*source)->claims(input))
			return convert(*source, input, out, err);
	}
	return explain_unknown(input, err);
}

static const struct stream *piped_input;
static volatile sig_atomic_t stopping_signal;

static void stop_reading(int signo)
{
	stopping_signal = signo;
	stream_end_early(piped_input); /* NOLINT(bugprone-signal-handler): it is safe there */
}

/* While perf writes to the pipe, SIGTERM and SIGHUP end the recording as they do a live one. */
static void stop_on_signals(const struct stream *stream)
{
	static const int signals[] = { SIGTERM, SIGHUP };
	struct sigaction action = { .sa_handler = stream ? stop_reading : SIG_DFL,
				    .sa_flags = SA_RESTART | SA_RESETHAND };
	struct sigaction old;

	if (stream)
		piped_input = stream;
	for (size_t i = 0; i < ARRAY_LEN(signals); i++) {
		if (sigaction(signals[i], NULL, &old) == 0 && old.sa_handler != SIG_IGN)
			sigaction(signals[i], &action, NULL);
	}
}

int import_stopping_signal(void)
{
	return stopping_signal;
}

int import_convert(const struct settings *settings, const char *path, struct output *out,
		   struct error *err)
{
	struct settings amended = *settings;
	struct saved_input input = { .path = path, .head = STR(""), .settings = &amended };
	struct stat st = { 0 };

	if (strcmp(path, "-") == 0)
		fstat(STDIN_FILENO, &st);
	else
		input.is_directory = stat(path, &st) == 0 && S_ISDIR(st.st_mode);
	input.saved_uid = st.st_uid;
	if (input.is_directory)
		return detect_and_convert(&input, out, err);
	if (output_replaces(out, &st))
		return error_set(
			err,
			"%s: -o would replace the profile that is being read; name another file",
			path);
	if (data_file_open(&input.file, path, err) < 0)
		return -1;
	input.saved_ns = S_ISREG(st.st_mode) ? timespec_ns(st.st_mtim) : 0;
	if (S_ISFIFO(st.st_mode))
		stop_on_signals(input.file.stream);

	int status = detect_and_convert(&input, out, err);
	stop_on_signals(NULL);
	data_file_close(&input.file);
	return status;
}
