#include "record/doctor/doctor.h"

#include "record/doctor/machine.h"
#include "record/doctor/program.h"
#include "record/os/file_guard.h"

static const char *conclusion(struct abilities abilities)
{
	if (abilities.has_perf_events)
		return "prec will sample with perf events.";
	if (abilities.has_ptrace)
		return "prec will sample with ptrace, and see no kernel frames.";
	if (abilities.can_choose_ptrace)
		return "prec can record here only with --sampler ptrace.";
	return "prec cannot record here. It can still read profiles, with -i.";
}

int doctor_report(const struct settings *settings, const char *program, struct output *out,
		  struct error *err)
{
	struct findings findings = { .terminal = terminal_at(out->fd) };
	char *path = program ? program_find(program, err) : NULL;

	if (program && !path)
		return -1;
	file_guard_install();

	struct abilities abilities = machine_examine(&findings, settings);
	if (path)
		program_examine(&findings, path, &settings->symbols, abilities);
	findings_heading(&findings, "%s", conclusion(abilities));
	output_write(out, buf_str(&findings.text));
	buf_deinit(&findings.text);
	free(path);
	return 0;
}
