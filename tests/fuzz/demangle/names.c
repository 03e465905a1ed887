/* What the tools do to names by themselves. libiberty runs in a process that may crash or hang. */
#include "demangle/mend.h"
#include "demangle/shorten.h"
#include "demangle/text.h"
#include "lib/fold/symbol.h"
#include "lib/frame.h"
#include "lib/label.h"
#include "lib/markdown.h"
#include "lib/rust_v0.h"
#include "lib/source.h"
#include "tests/fuzz/fuzz.h"

static bool refuse(struct str symbol, bool params, struct answer *answer)
{
	return false;
}

static void find_symbols(struct str text)
{
	struct demangler demangler;
	struct output out;
	struct error err = { "" };

	demangler_init(&demangler, false, false);
	demangler.worker.demangle = refuse;
	fuzz_open_output(&out);
	fuzz_check(demangle_text(&demangler, fuzz_file(text), &out, &err) == 0 || err.text[0]);
	output_discard(&out);
	demangler_deinit(&demangler);
}

static void tidy_names(struct str input, const struct fuzz_entry *entry)
{
	struct frame_parts parts = frame_split(input);
	struct buf text = { 0 };

	frame_join(&text, &parts);
	fuzz_check(str_find_char(input, '\n') || str_find_char(input, ';') ||
		   str_equal(buf_str(&text), input));
	mend_rust(&text, input);
	shorten_name(&text, input);
	rust_v0_add_unhashed(&text, input);
	label_add_name(&text, input, fuzz_choices(input) % 64);
	markdown_add_text(&text, input);
	source_add_code(&text, input);
	/* This starts a process. */
	if (!(fuzz_choices(input) >> 56))
		find_symbols(input);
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
