#include "record/doctor/doctor.h"

#include "record/binaries/file_guard.h"
#include "record/doctor/machine.h"
#include "record/doctor/program.h"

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
	findings_heading(&findings, "%s",
			 abilities.has_perf_events ? "prec will sample with perf events."
			 : abilities.has_ptrace
				 ? "prec will sample with ptrace, and see no kernel frames."
				 : "prec cannot record here. It can still read profiles, with -i.");
	output_write(out, buf_str(&findings.text));
	buf_deinit(&findings.text);
	free(path);
	return 0;
}
