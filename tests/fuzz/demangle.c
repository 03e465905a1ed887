/* What pdemangle does to names by itself. libiberty runs in a process that may crash or hang. */
#include "demangle/mend.h"
#include "demangle/shorten.h"
#include "lib/fold/symbol.h"
#include "lib/frame.h"
#include "tests/fuzz/fuzz.h"

static void tidy_names(struct str input, const struct fuzz_entry *entry)
{
	struct frame_parts parts = frame_split(input);
	struct buf text = { 0 };

	frame_join(&text, &parts);
	fuzz_check(str_find_char(input, '\n') || str_find_char(input, ';') ||
		   str_equal(buf_str(&text), input));
	mend_rust(&text, input);
	shorten_name(&text, input);
	symbol_add_without_parameters(&text, input);
	if (symbol_is_java(input, true, true)) {
		while (input.len)
			buf_add(&text, symbol_next_java_method(&input, true));
	}
	buf_deinit(&text);
}

const struct fuzz_entry fuzz_entries[] = {
	{ "names", "tests/golden/pcollapse/cases/*names.folded", tidy_names },
	{ 0 },
};
