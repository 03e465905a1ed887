/* prec: samples a program, or reads a saved profile, and writes its stacks with names. */
#include <unistd.h>

#include "lib/base/diag.h"
#include "lib/cli/tool.h"
#include "lib/elf/kallsyms.h"
#include "lib/input/input.h"
#include "lib/symbols/debuginfod.h"
#include "record/archive/archive.h"
#include "record/cli/options.h"
#include "record/cli/output_name.h"
#include "record/doctor/doctor.h"
#include "record/import/import.h"
#include "record/live/live.h"
#include "record/perf/event_list.h"
#include "record/unwind/unwind.h"

#define KALLSYMS_SIZE_MAX ((size_t)256 << 20)

static struct buf kallsyms_text;

static int read_kallsyms(const char *path, struct settings *settings, struct error *err)
{
	struct input in;
	struct str line;
	int status;

	if (input_open(&in, path, false, err) < 0)
		return -1;
	while ((status = input_line(&in, &line, err)) > 0) {
		buf_add(&kallsyms_text, line);
		buf_add_char(&kallsyms_text, '\n');
		if (kallsyms_text.len > KALLSYMS_SIZE_MAX) {
			status = error_set(
				err, "%s: a list of the kernel's symbols may have at most 256 MiB",
				path);
			break;
		}
	}
	input_close(&in);
	settings->kallsyms = buf_str(&kallsyms_text);
	if (status == 0 && !kallsyms_has_addresses(settings->kallsyms))
		return error_set(
			err,
			"%s: no symbol has an address; copy /proc/kallsyms as root, on the recorded machine",
			path);
	return status;
}

/* The path of a file that --archive has left in the sysroot, or NULL. The caller frees it. */
static char *archived_path(const struct settings *settings, const char *name)
{
	const char *sysroot = settings->symbols.debug_search.sysroot;
	char *path = sysroot ? xasprintf("%s%s", sysroot, name) : NULL;
	struct stat st;

	if (path && stat(path, &st) == 0 && S_ISREG(st.st_mode))
		return path;
	free(path);
	return NULL;
}

static int find_kernel_files(struct call *call, struct error *err)
{
	struct settings *settings = &call->settings;

	if (call->kallsyms_path)
		return read_kallsyms(call->kallsyms_path, settings, err);
	if (settings->vmlinux)
		return 0;
	settings->vmlinux = archived_path(settings, ARCHIVE_VMLINUX);

	char *path = archived_path(settings, ARCHIVE_KALLSYMS);
	int status = path ? read_kallsyms(path, settings, err) : 0;
	settings->kallsyms_is_archived = path;
	free(path);
	return status;
}

static int convert_saved(struct call *call)
{
	const char *pattern = call->output_path;
	struct buf name = { 0 };
	struct output out;
	struct error err;

	tool_survive_interrupt_if_piped((char *[]){ (char *)call->input_path, NULL });
	if (find_kernel_files(call, &err) < 0 ||
	    (pattern && output_name_expand(pattern, getpid(), &name, &err) < 0))
		diag_die("%s", err.text);
	tool_open_output(&out, pattern ? buf_cstr(&name) : NULL);
	buf_deinit(&name);

	int status = tool_finish(
		&out, import_convert(&call->settings, call->input_path, &out, &err), &err);
	return status == 0 && import_stopping_signal() ? 128 + import_stopping_signal() : status;
}

static int list_events(const struct call *call)
{
	struct output out;
	struct error err;

	tool_open_output(&out, call->output_path);
	return tool_finish(&out, events_list(&out, &err), &err);
}

static int consult_doctor(const struct call *call)
{
	struct output out;
	struct error err;

	tool_open_output(&out, call->output_path);
	return tool_finish(&out, doctor_report(&call->settings, call->command[0], &out, &err),
			   &err);
}

static const struct unwinder *choose_unwinder(const char *name)
{
	VEC(const char *) names = { 0 };
	struct error err;

	for (const struct unwinder *const *unwinder = unwinders; *unwinder; unwinder++)
		vec_push(&names, (*unwinder)->name);
	vec_push(&names, NULL);

	int index = name ? option_choose(name, names.items, &err) : 0;
	vec_deinit(&names);
	if (index < 0)
		tool_usage_error("--unwinder '%s': %s", name, err.text);
	if (!unwinders[index]->step)
		diag_die(
			"--unwinder %s: this prec was built without it; install libunwind-dev, and run make clean all",
			name);
	return unwinders[index];
}

int main(int argc, char **argv)
{
	struct call *call = options_read(argc, argv);
	struct error err;

	call->settings.unwinder = choose_unwinder(call->unwinder_name);
	if (call->settings.symbols.debug_search.use_debuginfod && debuginfod_load(&err) < 0)
		diag_die("%s", err.text);
	if (call->doctor)
		return consult_doctor(call);
	if (call->list_events)
		return list_events(call);
	if (call->settings.archive && archive_prepare(call->settings.archive, &err) < 0)
		diag_die("%s", err.text);
	if (call->input_path)
		return convert_saved(call);
	return live_record(&call->settings, call->settings.raw ? &recorder_raw : &recorder_named,
			   call->command, call->output_path);
}
