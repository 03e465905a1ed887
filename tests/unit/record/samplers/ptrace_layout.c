/* When the tracer reads a process's mappings again. The process is this one. */
#include <sys/mman.h>
#include <unistd.h>

#include "record/samplers/ptrace/layout.h"
#include "tests/unit/unit.h"

static void ignore(void *context, const struct event *event)
{
}

static void code_mapped_just_before_the_first_sample_is_found(void **state)
{
	struct layout_reader reader = { .pid = getpid(), .tid = getpid(), .handle = ignore };
	struct layout layout = { 0 };

	layout_read(&layout, reader);

	void *code = mmap(NULL, 1, PROT_READ | PROT_EXEC, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
	assert_ptr_not_equal(code, MAP_FAILED);
	layout_check_size(&layout, reader, 2000);

	const struct area *area = layout_find(&layout, (uintptr_t)code);
	assert_true(area && area->is_code);
	munmap(code, 1);
	layout_deinit(&layout);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(code_mapped_just_before_the_first_sample_is_found),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
