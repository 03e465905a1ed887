#include "record/live/sampler.h"

#include <errno.h>

#include "record/live/perf_denial.h"
#include "record/trace/sampler_ptrace.h"

static int check_deep(const struct settings *settings, struct error *err)
{
	if (settings->sampler == SAMPLER_PERF)
		return error_set(
			err,
			"--deep needs ptrace, since perf events copy 64 KiB of stack at most; leave out --sampler perf");
	if (settings->window || settings->chain_depth || settings->call_graph == CALL_GRAPH_NONE)
		return error_set(
			err,
			"--deep takes whole stacks, and this --call-graph sets a limit; give only one");
	return 0;
}

static void *open_ptrace_by_choice(const struct sampling *request, struct error *err)
{
	const struct settings *settings = request->settings;
	const char *lacking = sampler_ptrace_lacks(settings);

	if (settings->deep && check_deep(settings, err) < 0)
		return NULL;
	if (!lacking)
		return sampler_ptrace.open(request, err);
	error_format(err, "%s needs perf events, and %s; give only one", lacking,
		     settings->deep ? "--deep samples with ptrace"
				    : "--sampler ptrace does without them");
	return NULL;
}

static void *fall_back(const struct sampling *request, int cause, struct error *err)
{
	const char *lacking = sampler_ptrace_lacks(request->settings);
	struct error denial;

	perf_denial_explain(perf_denial_here(cause), &denial);
	if (lacking) {
		error_format(err, "%s cannot work with ptrace alone, and %s", lacking, denial.text);
		return NULL;
	}

	/* Its first clause is the cause. The remedies are for prec --doctor. */
	char *notice = xasprintf("%.*s; sampling with ptrace, which sees no kernel frames",
				 (int)strcspn(denial.text, ";"), denial.text);
	void *state = sampler_ptrace_open(request, notice, err);
	free(notice);
	if (!state)
		error_format(err, "%s. Sampling with ptrace fails too: %s", denial.text, err->text);
	return state;
}

static bool is_denial(int cause)
{
	return cause && cause != EMFILE && cause != ENFILE && cause != ENOMEM;
}

void *sampler_open_best(const struct sampling *request, const struct sampler **ret,
			struct error *err)
{
	const struct settings *settings = request->settings;

	request->origin->could_be_deep = !settings->deep && !sampler_ptrace_lacks(settings);
	*ret = &sampler_ptrace;
	if (settings->deep || settings->sampler == SAMPLER_PTRACE)
		return open_ptrace_by_choice(request, err);

	int cause = settings->sampler == SAMPLER_AUTO ? perf_denial_probe() : 0;
	if (is_denial(cause))
		return fall_back(request, cause, err);
	*ret = &sampler_perf;
	return sampler_perf.open(request, err);
}
