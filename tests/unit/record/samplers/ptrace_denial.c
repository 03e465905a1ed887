#include "record/samplers/ptrace/denial.h"

#include <errno.h>

#include "tests/unit/unit.h"

static void says(struct ptrace_denial denial, const char *text)
{
	struct error err;

	denial.cause = EPERM;
	denial.tid = 1200;
	assert_int_equal(ptrace_denial_explain(denial, &err), -1);
	assert_contains(err.text, text);
}

static void yama_is_blamed_only_where_it_forbids(void **state)
{
	says((struct ptrace_denial){ .yama_scope = 1 }, "let prec start the program");
	says((struct ptrace_denial){ .yama_scope = 1, .is_own_child = true }, "SELinux");
	says((struct ptrace_denial){ .yama_scope = 2, .is_own_child = true }, "ptrace_scope=1");
	says((struct ptrace_denial){ .yama_scope = 3, .is_other_users = true }, "restarts");
}

static void the_target_is_blamed_before_a_filter(void **state)
{
	says((struct ptrace_denial){ .has_seccomp_filter = true, .tracer_pid = 77 },
	     "cannot trace 1200: process 77 traces it already");
	says((struct ptrace_denial){ .has_seccomp_filter = true, .is_other_users = true },
	     "another user");
	says((struct ptrace_denial){ .has_seccomp_filter = true, .is_own_child = true },
	     "a seccomp filter");
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(yama_is_blamed_only_where_it_forbids),
		cmocka_unit_test(the_target_is_blamed_before_a_filter),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
