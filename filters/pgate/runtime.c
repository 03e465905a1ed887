#include "filters/pgate/runtime.h"

#include "lib/base/diag.h"
#include "lib/names/pattern.h"

/* Between the parts of a C++ name, mangled or not. */
#define SCOPE "(::|[0-9]+)"
/* The collector decides when the heap grows. An ordinary user sees the faults as system time. */
#define PAGE_FAULTS "|^(asm_exc_page_fault|exc_page_fault|do_page_fault|el0_da|\\[system])$"

static const struct known_runtime {
	const char *sign;        /* part of a frame that any profile of it has */
	const char *work;        /* the threads and functions that compile, collect or schedule */
	const char *interpreter; /* NULL if it has no JIT compiler */
	const char *named;       /* the frames that, below the interpreter, are another function */
	bool is_kernel;
} known_runtimes[] = {
	{ .sign = "JavaCalls",
	  .work = "^(C[12].Compiler|JVMCI|GC.Thread|G1[ _]|VM.Thread|ZWorker|ZDriver|Shenandoah)"
		  "|CompileBroker" SCOPE "compiler_thread_loop" PAGE_FAULTS,
	  .interpreter = "^Interpreter$",
	  .named = "." },
	{ .sign = "JSEntryTrampoline",
	  .work = "PlatformWorkerThread|Heap" SCOPE "CollectGarbage|IncrementalMarking|Deoptimizer"
		  "|Runtime_(CompileOptimized|CompileBaseline|BytecodeBudgetInterrupt|StackGuard)" PAGE_FAULTS,
	  .interpreter = "InterpreterEntryTrampoline$|^(Builtins_.*Handler|BytecodeHandler:.*)$",
	  .named = "^JS:" },
	{ .sign = "runtime.goexit",
	  .work = "^runtime\\.(gc|wbBuf|bgsweep|bgscavenge|sweepone|deductSweepCredit|mcall|gopreempt_m|schedule|sysmon)" PAGE_FAULTS },
	/* The kernel's interrupts, and its switches to other programs. */
	{ .sign = "_interrupt",
	  .work = "^(asm_sysvec_|asm_common_interrupt|irqentry_exit)",
	  .is_kernel = true },
};

static bool has_sign(const struct strtab *names, const char *sign)
{
	for (uint32_t name = 0; name < strtab_count(names); name++) {
		if (str_find(strtab_get(names, name), str_from(sign)))
			return true;
	}
	return false;
}

static void mark_matches(const struct strtab *names, const char *text, bool *is_match)
{
	struct pattern pattern;
	struct error err;

	if (pattern_init(&pattern, text, false, &err) < 0)
		diag_die("%s", err.text);
	for (uint32_t name = 0; name < strtab_count(names); name++)
		is_match[name] |= pattern_matches_frame(&pattern, strtab_get(names, name));
	pattern_deinit(&pattern);
}

void runtime_init(struct runtime *runtime, const struct profile *profile)
{
	const struct tree *tree = &profile->tree;
	bool *is_work = xcalloc(strtab_count(&profile->names), sizeof(*is_work));
	bool *is_interpreter = xcalloc(strtab_count(&profile->names), sizeof(*is_interpreter));
	bool *is_named = xcalloc(strtab_count(&profile->names), sizeof(*is_named));

	*runtime = (struct runtime){
		.entry_at = xcalloc(tree_count(tree), sizeof(*runtime->entry_at)),
		.is_interpreter = xcalloc(tree_count(tree), sizeof(*runtime->is_interpreter)),
		.is_interpreted = xcalloc(tree_count(tree), sizeof(*runtime->is_interpreted)),
	};
	for (size_t i = 0; i < ARRAY_LEN(known_runtimes); i++) {
		const struct known_runtime *known = &known_runtimes[i];

		if (!has_sign(&profile->names, known->sign))
			continue;
		mark_matches(&profile->names, known->work, is_work);
		runtime->is_managed |= !known->is_kernel;
		if (known->interpreter) {
			mark_matches(&profile->names, known->interpreter, is_interpreter);
			mark_matches(&profile->names, known->named, is_named);
			runtime->has_jit = true;
		}
	}
	for (uint32_t node = 1; node < tree_count(tree); node++) {
		uint32_t name = tree_name(tree, node), parent = tree_parent(tree, node);
		uint32_t entry = runtime->entry_at[parent];

		runtime->entry_at[node] = entry == TREE_ROOT && is_work[name] ? node : entry;
		runtime->is_interpreter[node] = is_interpreter[name];
		runtime->is_interpreted[node] =
			is_interpreter[name] ||
			(runtime->is_interpreted[parent] && !is_named[name]);
	}
	free(is_interpreter);
	free(is_named);
	free(is_work);
}

void runtime_deinit(struct runtime *runtime)
{
	free(runtime->entry_at);
	free(runtime->is_interpreter);
	free(runtime->is_interpreted);
}
