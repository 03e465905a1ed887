/* What --raw writes of samples that this machine cannot take. */
#include "tests/unit/unit.h"

#include "record/perf/perf_format.h"
#include "record/perf/perf_record.h"
#include "record/raw/encoder.h"

static void branch_records_are_read_back(void **state)
{
	const uint64_t chain[] = { (uint64_t)PERF_CONTEXT_USER, 0x401100 };
	const uint64_t branches[] = { 0x401210, 0x401100, 0, 0x401320, 0x401200, 0 };
	const struct raw_type type = { { .has_period = true, .call_graph = CALL_GRAPH_LBR },
				       .id = 1 };
	const struct event written = {
		.kind = EVENT_SAMPLE,
		.sample = { &type.type, .period = 7, .ip = chain[1],
			    .chain = { (const char *)chain, sizeof(chain) },
			    .branches = { (const char *)branches, sizeof(branches) } },
	};
	struct fields file = { .format = NATIVE_BYTE_FORMAT };
	struct origin origin = { 0 };
	struct perf_event_attr attr = { 0 };
	struct event read;
	struct error err;

	encode_attr(&file, &type, &origin);
	memcpy(&attr, file.buf.data, PERF_ATTR_SIZE_VER2);
	assert_int_equal(attr.branch_sample_type, LBR_CALL_STACK);

	struct perf_layout layout = { &type.type, .sample_type = attr.sample_type,
				      .branch_sample_type = attr.branch_sample_type };
	file.buf.len = 0;
	encode_event(&file, &written, &origin);
	assert_int_equal(perf_record_decode(&layout, buf_str(&file.buf), &read, &err), 0);
	assert_true(str_equal(read.sample.chain, written.sample.chain));
	assert_true(str_equal(read.sample.branches, written.sample.branches));
	buf_deinit(&file.buf);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(branch_records_are_read_back),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
