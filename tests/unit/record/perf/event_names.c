/* What -e makes of its value. For perf's names, the attributes are what perf 6.1 requests. */
#include "tests/unit/unit.h"

#include <inttypes.h>

#include "record/perf/event_names.h"
#include "record/perf/event_parse.h"
#include "tests/unit/record/mock_sysfs.h"

/* "LABEL TYPE:CONFIG[+CONFIG1][@CPUS]... [-u] [-k] [-h] [pN] [c=N] [F=N]" */
static void describe(const struct event_spec *spec, struct buf *text)
{
	struct perf_event_attr attr = { 0 };
	char *label = event_spec_label(spec, false);

	buf_printf(text, "%s%s", text->len ? "; " : "", label);
	free(label);
	vec_foreach (code, &spec->codes) {
		attr = event_spec_attr(spec, code);
		buf_printf(text, " %u:%llx", attr.type, (unsigned long long)attr.config);
		if (attr.config1)
			buf_printf(text, "+%llx", (unsigned long long)attr.config1);
		vec_foreach (cpu, &code->cpus)
			buf_printf(text, "@%" PRIu32, *cpu);
	}
	buf_printf(text, "%s%s%s", attr.exclude_user ? " -u" : "", attr.exclude_kernel ? " -k" : "",
		   attr.exclude_hv ? " -h" : "");
	if (attr.precise_ip)
		buf_printf(text, " p%d", attr.precise_ip);
	if (spec->period)
		buf_printf(text, " c=%" PRIu64, spec->period);
	if (spec->frequency)
		buf_printf(text, " F=%" PRIu64, spec->frequency);
}

static void assert_on(const struct catalog *catalog, const char *value, const char *expected)
{
	event_specs specs = { 0 };
	struct buf text = { 0 };
	struct error err;

	if (events_parse(catalog, str_from(value), &specs, &err) < 0)
		fail_msg("%s", err.text);
	vec_foreach (spec, &specs)
		describe(spec, &text);
	assert_str_is(buf_str(&text), expected);
	buf_deinit(&text);
	event_specs_deinit(&specs);
}

static void assert_means(const char *value, const char *expected)
{
	assert_on(&plain_machine, value, expected);
}

static void assert_refused(const char *value, const char *part)
{
	event_specs specs = { 0 };
	struct error err = { "" };
	int status = events_parse(&plain_machine, str_from(value), &specs, &err);

	event_specs_deinit(&specs);
	if (status == 0 || !strstr(err.text, part))
		fail_msg("%s: \"%s\" lacks \"%s\"", value, err.text, part);
}

static void generic_names(void **state)
{
	assert_means("cycles", "cycles 0:0");
	assert_means("cpu-cycles,instructions", "cpu-cycles 0:0; instructions 0:1");
	assert_means("cache-misses, branches", "cache-misses 0:3; branches 0:4");
	assert_means("ref-cycles", "ref-cycles 0:9");
	assert_means("cs,faults,cgroup-switches", "cs 1:3; faults 1:2; cgroup-switches 1:b");
	assert_means("L1-dcache-load-misses", "L1-dcache-load-misses 3:10000");
	assert_means("LLC-stores", "LLC-stores 3:102");
	assert_means("dTLB-load-misses", "dTLB-load-misses 3:10003");
	assert_means("node-prefetch-misses", "node-prefetch-misses 3:10206");
	assert_means("branch-misses,branch-load-misses",
		     "branch-misses 0:5; branch-load-misses 3:10005");
	assert_means("r1a8", "r1a8 4:1a8");
	assert_refused("L1-icache-stores", "no event is called");
	assert_refused("LLC-", "no event is called");
}

static void every_listed_name_reads_back(void **state)
{
	struct generic_event event, found;
	struct buf name = { 0 };
	size_t count = 0;

	for (size_t at = 0; event_name_next(&at, &event); name.len = 0, count++) {
		assert_true(event_name_format(event, &name));
		assert_true(event_name_find(buf_str(&name), &found));
		assert_true(found.type == event.type && found.config == event.config);
	}
	assert_int_equal(count, 10 + 10 + 32);
	buf_deinit(&name);
}

static void modifiers(void **state)
{
	assert_means("cycles:u", "cycles:u 0:0 -k -h");
	assert_means("cycles:k", "cycles:k 0:0 -u -h");
	assert_means("cycles:ku", "cycles:uk 0:0 -h");
	assert_means("cycles:h", "cycles:h 0:0 -u -k");
	assert_means("cycles:pp", "cycles:pp 0:0 p2");
	assert_means("r1a8:pup", "r1a8:upp 4:1a8 -k -h p2");
	assert_means("cycles:P", "cycles:P 0:0 p3");
	assert_refused("cycles:pppp", "up to ppp");
	assert_refused("cycles:z", "'z' is no modifier");
}

static void terms(void **state)
{
	assert_means("cpu/event=0x3c,umask=1,edge/u,cs",
		     "cpu/event=0x3c,umask=1,edge/u 4:4013c -k -h; cs 1:3");
	assert_means("cpu/event = 0x3c, edge/", "cpu/event=0x3c,edge/ 4:4003c");
	assert_means("cpu/event=0x1c7/", "cpu/event=0x1c7/ 4:1000000c7");
	assert_means("cpu/config=0x76,config1=5,name=mine,period=1000/:k",
		     "mine:k 4:76+5 -u -h c=1000");
	assert_means("cpu/mem-loads,ldlat=30/P", "cpu/mem-loads,ldlat=30/P 4:1cd+1e p3");
	assert_means("mem-loads:p", "mem-loads:p 4:1cd+3 p1");
	assert_means("cpu/r1a8/,cpu/cycles/", "cpu/r1a8/ 4:1a8; cpu/cycles/ 0:0");
	assert_means("faults/freq=50/", "faults 1:2 F=50");
	assert_means("energy-pkg", "energy-pkg 9:2@0");
	assert_refused("cpu/umask=0x100/", "0x100 does not fit the 8 bits of umask");
	assert_refused("cpu/evnt=1/", "its fields are edge, event, ldlat, umask");
	assert_refused("cpu/event=x/", "event needs a number");
	assert_refused("cpu/needy/", "umask needs a number");
	assert_refused("cpu/event=1", "must close");
	assert_refused("cpu/event=1,name=a b/", "a name starts");
	assert_refused("cycles/umask=1/", "is not period=");
	assert_refused("gpu/busy/", "no PMU or event called 'gpu'");
	assert_refused("power/energy-pkg.scale/", "no event or field");
	assert_refused("{cycles,instructions}", "braces");
	assert_refused("cycles,,cs", "name is missing");
}

static void tracepoints(void **state)
{
	assert_means("sched:sched_switch", "sched:sched_switch 2:169");
	assert_means("sched:sched_switch:k", "sched:sched_switch:k 2:169 -u -h");
	assert_means("sched:*", "sched:sched_switch 2:169; sched:sched_wakeup 2:16b");
	assert_means("sched:sched_switch/period=9/", "sched:sched_switch 2:169 c=9");
	assert_means("9p:9p_client_req", "9p:9p_client_req 2:4d");
	assert_refused("sched:enable", "no such event or tracepoint");
}

static void oprofile_specifications(void **state)
{
	assert_means("CPU_CLK_UNHALTED:100000", "cycles 0:0 c=100000");
	assert_means("cpu_clk_unhalted:0x1000:0:0:1", "cycles:u 0:0 -k -h c=4096");
	assert_means("CPU_CLK_UNHALTED:6000:thread_p:1:0", "cycles:k 0:0 -u -h c=6000");
	assert_means("INST_RETIRED:6000:0:1:1,LLC_MISSES:7000:0x41",
		     "instructions 0:1 c=6000; cache-misses 0:3 c=7000");
	assert_means("BR_MIS_PRED", "branch-misses 0:5");
	assert_means("CPU_CYCLES:u", "cycles:u 0:0 -k -h");
	assert_means("faults:50:0:0", "faults:u 1:2 -k -h c=50");
	assert_means("r3c:100000:0x01", "r13c 4:13c c=100000");
	assert_refused("CPU_CLK_UNHALTED:100000:0x01", "unit mask '0x01'");
	assert_refused("CPU_CLK_UNHALTED:0", "no rate");
	assert_refused("CPU_CLK_UNHALTED:99999999999999999999", "no rate");
	assert_refused("CPU_CLK_UNHALTED:1000:0:0:0", "both the kernel and user code");
	assert_refused("CPU_CLK_UNHALTED:1000:0:2", "0 or 1");
	assert_refused("CPU_CLK_UNHALTED:1000:0:1:1:1", "0 or 1");
	assert_refused("L2_LINES_IN:1000", "no event is called 'L2_LINES_IN'");
}

static void hybrid_cpus_get_a_code_for_each_kind_of_core(void **state)
{
	const struct catalog *hybrid = &hybrid_machine;

	assert_on(hybrid, "instructions", "instructions 0:a00000001@2@3 0:400000001@0@1");
	assert_on(hybrid, "LLC-loads", "LLC-loads 3:a00000002@2@3 3:400000002@0@1");
	assert_on(hybrid, "r3c", "r3c 10:3c@2@3 4:3c@0@1");
	assert_on(hybrid, "mem-stores", "mem-stores 10:d0@2@3 4:cd@0@1");
	assert_on(hybrid, "slots", "slots 4:4@0@1");
	assert_on(hybrid, "cpu_atom/cycles/", "cpu_atom/cycles/ 0:a00000000@2@3");
	assert_on(hybrid, "faults", "faults 1:2");
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(generic_names),
		cmocka_unit_test(every_listed_name_reads_back),
		cmocka_unit_test(modifiers),
		cmocka_unit_test(terms),
		cmocka_unit_test(tracepoints),
		cmocka_unit_test(oprofile_specifications),
		cmocka_unit_test(hybrid_cpus_get_a_code_for_each_kind_of_core),
	};

	return cmocka_run_group_tests(tests, mock_sysfs_create, mock_sysfs_destroy);
}
