#include "record/os/jit_engine.h"

#include <fnmatch.h>

#include "lib/base/mem.h"

/* Those that others embed come first. */
static const struct jit_engine engines[] = {
	{ .name = "the JVM",
	  .files = { "libjvm.so", "java" },
	  .habit = MAP_SNAPSHOTS,
	  .at_exit_flag = JVM_AT_EXIT_FLAG,
	  .for_names =
		  "run java with -XX:+UnlockDiagnosticVMOptions -XX:+DumpPerfMapAtExit, or run jcmd PID Compiler.perfmap before prec stops",
	  .for_gaps =
		  "it has only the code of one moment, so other names may be wrong too: run java with -XX:-MethodFlushing to keep old code, and ask for the map after the samples",
	  .frame_pointer_flag = JVM_FRAME_POINTER_FLAG },
	{ .name = ".NET",
	  .files = { "libcoreclr.so" },
	  .for_names = "set DOTNET_PerfMapEnabled=1" },
	{ .name = "Node.js",
	  .files = { "node", "nodejs", "libnode.so*" },
	  .habit = MAP_PROMPT,
	  .for_names = "run node with --perf-basic-prof --interpreted-frames-native-stack",
	  .lists_own_code = true },
	{ .name = "Deno",
	  .files = { "deno" },
	  .habit = MAP_PROMPT,
	  .for_names = "run deno with --v8-flags=--perf-basic-prof",
	  .lists_own_code = true },
	{ .name = "Erlang", .files = { "beam.smp" }, .for_names = "run erl with +JPperf true" },
	{ .name = "Julia", .files = { "libjulia*.so*" }, .for_names = "set ENABLE_JITPROFILING=1" },
	{ .name = "Wasmtime",
	  .files = { "wasmtime" },
	  .for_names = "run wasmtime with --profile=perfmap" },
	{ .name = "Ruby",
	  .files = { "ruby", "ruby[0-9]*", "libruby*.so*" },
	  .for_names = "run ruby with --yjit-perf" },
};

const struct jit_engine jit_engine_unknown = {
	.for_names = "have the JIT compiler write /tmp/perf-PID.map or a jitdump",
	.for_gaps = "have the JIT compiler list all its code, and flush each line",
};

const struct jit_engine *jit_engine_of_file(const char *path)
{
	const char *name = str_basename(str_from(path)).ptr;

	for (size_t i = 0; i < ARRAY_LEN(engines); i++) {
		for (const char *const *pattern = engines[i].files; *pattern; pattern++) {
			if (fnmatch(*pattern, name, 0) == 0)
				return &engines[i];
		}
	}
	return NULL;
}

bool jit_engine_file_holds_generated_code(const char *path)
{
	const struct jit_engine *engine = jit_engine_of_file(path);

	return engine && engine->lists_own_code;
}

const struct jit_engine *jit_engine_preferred(const struct jit_engine *a,
					      const struct jit_engine *b)
{
	if (!a || a == &jit_engine_unknown)
		return b ? b : a;
	return b && b != &jit_engine_unknown && b < a ? b : a;
}
