/* What prec opens on machines with a PMU. The kernel here is a stand-in for perf_event_open. */
#include "tests/unit/unit.h"

#include <errno.h>
#include <fcntl.h>
#include <sys/ioctl.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "lib/base/diag.h"
#include "record/perf/event_parse.h"
#include "record/samplers/perf/perf_attach.h"
#include "record/stat/counter.h"
#include "tests/unit/record/mock_sysfs.h"

#define TARGET_PID 4321
#define CPU_COUNT 4

static struct kernel {
	unsigned precise_max;
	bool knows_pmus_in_config, can_sample;
	uint64_t missing_config;
	uint64_t missing_branch_types;
	int branch_refusal;
	/* What was opened on the target, as "TYPE:CONFIG@CPU", with a '*' if it tracks mappings. */
	struct buf opened;
	struct perf_event_attr last;
} kernel;

static int refusal_of(const struct perf_event_attr *attr)
{
	if (attr->branch_sample_type & kernel.missing_branch_types)
		return kernel.branch_refusal;
	if (attr->type == PERF_TYPE_SOFTWARE)
		return attr->branch_sample_type ? EOPNOTSUPP : 0;
	if (attr->config == kernel.missing_config ||
	    (attr->config > UINT32_MAX && !kernel.knows_pmus_in_config))
		return ENOENT;
	return attr->precise_ip > kernel.precise_max || (attr->sample_period && !kernel.can_sample)
		       ? EOPNOTSUPP
		       : 0;
}

/* A counter that, of 4,000 ns, was due for 2,000 on its CPU and ran for 500. */
static int readable_event(const struct perf_event_attr *attr)
{
	uint64_t values[] = { 100, 4000, attr->type == PERF_TYPE_SOFTWARE ? 2000 : 500 };
	int ends[2];

	assert_int_equal(pipe(ends), 0);
	assert_int_equal(write(ends[1], values, sizeof(values)), sizeof(values));
	close(ends[1]);
	return ends[0];
}

/* NOLINTNEXTLINE(readability-inconsistent-declaration-parameter-name) */
long syscall(long number, ...)
{
	va_list args;

	assert_int_equal(number, SYS_perf_event_open);
	va_start(args, number);

	const struct perf_event_attr *attr = va_arg(args, const struct perf_event_attr *);
	int tid = va_arg(args, int), cpu = va_arg(args, int);
	va_end(args);
	if ((errno = refusal_of(attr)))
		return -1;
	if (tid == TARGET_PID) {
		buf_printf(&kernel.opened, "%u:%llx@%d%s ", attr->type,
			   (unsigned long long)attr->config, cpu, attr->mmap ? "*" : "");
		kernel.last = *attr;
	}
	return readable_event(attr);
}

int ioctl(int fd, unsigned long request, ...)
{
	va_list args;

	va_start(args, request);
	if (request == PERF_EVENT_IOC_ID)
		*va_arg(args, uint64_t *) = (uint64_t)fd;
	va_end(args);
	return 0;
}

static int reset_kernel(void **state)
{
	buf_deinit(&kernel.opened);
	kernel = (struct kernel){ 2, true, true, .missing_config = UINT64_MAX };
	return 0;
}

/* Returns what was opened, or the error. */
static const char *record(const struct catalog *catalog, const char *event,
			  struct settings settings)
{
	static struct error err;
	struct target target = { .kind = TARGET_CHILD, .cpus = &settings.cpus };
	struct child child = { .pid = TARGET_PID };
	struct origin origin = { 0 };
	struct sampling request = { &settings, &target, &child, .origin = &origin };
	struct ring all[CPU_COUNT] = { { .cpu = 0 }, { .cpu = 1 }, { .cpu = 2 }, { .cpu = 3 } };
	struct rings rings = { .of_cpus = { all, CPU_COUNT, CPU_COUNT } };
	struct perf_plan plan;
	struct perf_attachment attachment = { .request = &request, .plan = &plan, .rings = &rings };

	settings.events = (string_list){ &event, event != NULL, 1 };
	if (settings.call_graph != CALL_GRAPH_LBR)
		settings.call_graph = CALL_GRAPH_NONE;
	kernel.opened.len = 0;

	bool has_failed = perf_plan_init(&plan, &request, catalog, &err) < 0 ||
			  perf_attach(&attachment, &err) < 0;
	perf_attach_deinit(&attachment);
	perf_plan_deinit(&plan);
	return has_failed ? err.text : buf_cstr(&kernel.opened);
}

static const struct settings usual = { .frequency = 100 };

static void hybrid_cpus_open_each_pmu_on_its_own_cores(void **state)
{
	assert_string_equal(record(&hybrid_machine, "instructions", usual),
			    "0:400000001@0* 0:400000001@1* 0:a00000001@2* 0:a00000001@3* ");
	/* Code that is mapped on the other cores must be known too. */
	assert_string_equal(record(&hybrid_machine, "cpu_atom/cycles/", usual),
			    "1:9@0* 1:9@1* 0:a00000000@2* 0:a00000000@3* ");
	kernel.knows_pmus_in_config = false;
	assert_string_equal(record(&hybrid_machine, "instructions", usual),
			    "0:1@0* 0:1@1* 0:1@2* 0:1@3* ");
}

static void event_that_one_kind_of_core_lacks_runs_on_the_other(void **state)
{
	kernel.missing_config = 0xd0;
	assert_string_equal(record(&hybrid_machine, "mem-stores", usual),
			    "4:cd@0* 4:cd@1* 1:9@2* 1:9@3* ");
}

static void rate_is_a_frequency_or_a_period(void **state)
{
	record(&plain_machine, "cycles", usual);
	assert_true(kernel.last.freq && kernel.last.sample_freq == 100);
	assert_true(kernel.last.sample_type & PERF_SAMPLE_PERIOD);
	record(&plain_machine, "cycles", (struct settings){ .period = 5000 });
	assert_true(!kernel.last.freq && kernel.last.sample_period == 5000);
	record(&plain_machine, "CPU_CLK_UNHALTED:7000", usual);
	assert_true(!kernel.last.freq && kernel.last.sample_period == 7000);
}

static void precision_is_lowered_only_for_the_capital_p(void **state)
{
	record(&plain_machine, "cycles:P", usual);
	assert_int_equal(kernel.last.precise_ip, 2);
	assert_true(kernel.last.exclude_guest);
	assert_contains(record(&plain_machine, "cycles:ppp", usual), "use fewer p's");
}

static void refusals_name_their_cause(void **state)
{
	kernel.missing_config = PERF_COUNT_HW_BUS_CYCLES;
	assert_contains(record(&plain_machine, "bus-cycles", usual), "this CPU does not have it");
	assert_contains(record(&plain_machine, "energy-pkg", usual), "prec -a --stat");
	kernel.can_sample = false;
	assert_contains(record(&plain_machine, "branches", usual), "count it but not sample it");
	assert_string_equal(record(&plain_machine, "cycles", usual),
			    "1:0@0* 1:0@1* 1:0@2* 1:0@3* ");
}

/* perf record -vv --call-graph lbr shows CALLCHAIN|BRANCH_STACK among its fields, and these. */
static void lbr_is_asked_for_as_perf_does(void **state)
{
	const struct settings lbr = { .call_graph = CALL_GRAPH_LBR };
	const uint64_t hw_index = 1 << 17,
		       fields = PERF_SAMPLE_CALLCHAIN | PERF_SAMPLE_BRANCH_STACK;
	const uint64_t types = PERF_SAMPLE_BRANCH_USER | PERF_SAMPLE_BRANCH_CALL_STACK |
			       PERF_SAMPLE_BRANCH_NO_FLAGS | PERF_SAMPLE_BRANCH_NO_CYCLES;

	assert_string_equal(record(&plain_machine, NULL, lbr), "0:0@0* 0:0@1* 0:0@2* 0:0@3* ");
	assert_int_equal(kernel.last.sample_type & (fields | PERF_SAMPLE_STACK_USER), fields);
	assert_int_equal(kernel.last.branch_sample_type, types | hw_index);
	assert_false(kernel.last.exclude_callchain_user);
	assert_contains(record(&plain_machine, "cpu-clock", lbr), "needs a hardware event");

	kernel.missing_branch_types = hw_index;
	kernel.branch_refusal = EINVAL;
	assert_string_equal(record(&plain_machine, NULL, lbr), "0:0@0* 0:0@1* 0:0@2* 0:0@3* ");
	assert_int_equal(kernel.last.branch_sample_type, types);

	kernel.missing_branch_types = PERF_SAMPLE_BRANCH_CALL_STACK;
	kernel.branch_refusal = EOPNOTSUPP;
	assert_contains(record(&plain_machine, NULL, lbr), "needs a CPU that records call stacks");
}

static double scaled_count(const id_list *cpus)
{
	event_specs specs = { 0 };
	struct error err;

	assert_int_equal(events_parse(&plain_machine, STR("cycles"), &specs, &err), 0);

	struct counter counter = { .spec = specs.items };
	assert_int_equal(counter_prepare(&counter), 0);
	assert_int_equal(counter_open(&counter, (struct counted_place){ TARGET_PID, .cpus = cpus }),
			 0);

	double count = reading_scaled(counter_read(&counter));
	counter_deinit(&counter);
	event_specs_deinit(&specs);
	return count;
}

static void time_on_other_cpus_is_not_scaled_for(void **state)
{
	assert_int_equal(scaled_count(&(id_list){ 0 }), 800);
	assert_int_equal(scaled_count(&(id_list){ (uint32_t[]){ 0 }, 1, 1 }), 400);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test_setup(hybrid_cpus_open_each_pmu_on_its_own_cores, reset_kernel),
		cmocka_unit_test_setup(event_that_one_kind_of_core_lacks_runs_on_the_other,
				       reset_kernel),
		cmocka_unit_test_setup(rate_is_a_frequency_or_a_period, reset_kernel),
		cmocka_unit_test_setup(precision_is_lowered_only_for_the_capital_p, reset_kernel),
		cmocka_unit_test_setup(refusals_name_their_cause, reset_kernel),
		cmocka_unit_test_setup(lbr_is_asked_for_as_perf_does, reset_kernel),
		cmocka_unit_test_setup(time_on_other_cpus_is_not_scaled_for, reset_kernel),
	};

	diag_set_quiet(true);
	return cmocka_run_group_tests(tests, mock_sysfs_create, mock_sysfs_destroy);
}
