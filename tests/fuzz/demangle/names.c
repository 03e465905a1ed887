/* What the tools do to names, and the checks that come before libiberty. */
#include "demangle/frames.h"
#include "demangle/rust_cleanup.h"
#include "demangle/shorten.h"
#include "demangle/text.h"
#include "lib/encoding/markdown.h"
#include "lib/input/source.h"
#include "lib/names/demangle/cxx_rewrite.h"
#include "lib/names/demangle/language.h"
#include "lib/names/frame.h"
#include "lib/names/label.h"
#include "lib/names/pattern.h"
#include "lib/names/rust_v0.h"
#include "lib/names/symbol.h"
#include "tests/fuzz/fuzz.h"

/* Too short to overflow libiberty's stack. */
#define SHORT_SYMBOL_LEN 256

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

static void find_frames(struct str name)
{
	struct demangler demangler;
	struct profile profile;
	struct error err = { "" };

	demangler_init(&demangler, false, false);
	demangler.worker.demangle = refuse;
	profile_init(&profile);
	strtab_intern(&profile.names, name);
	fuzz_check(demangle_frames(&demangler, &profile, &err) == 0 || err.text[0]);
	profile_deinit(&profile);
	demangler_deinit(&demangler);
}

/* Only the sanitizers have these. */
__attribute__((weak)) void ignore_leaks(void) __asm__("__lsan_disable");
__attribute__((weak)) void heed_leaks(void) __asm__("__lsan_enable");

/* A name that costs too much is abandoned, with what libiberty has allocated for it. */
static void demangle_here(struct str symbol)
{
	static char text[1 << 16];
	static struct answer answer;
	char *copy = str_dup(symbol);

	answer = (struct answer){ .text = text, .allowance = sizeof(text) };
	if (ignore_leaks)
		ignore_leaks();
	if (!setjmp(answer.too_costly))
		demangle_any(str_from(copy), symbol.len & 1, &answer);
	if (heed_leaks)
		heed_leaks();
	free(copy);
}

static void replace_with(struct str text)
{
	char *replacement = str_dup(text);
	struct buf result = { 0 };
	struct pattern pattern;
	struct error err;

	fuzz_check(pattern_init(&pattern, "(a)(b)?", false, &err) == 0);
	if (pattern_check_replacement(&pattern, replacement, &err) == 0)
		fuzz_check(pattern_replace(&pattern, STR("a, ab"), replacement, &result));
	pattern_deinit(&pattern);
	buf_deinit(&result);
	free(replacement);
}

static void tidy_names(struct str input, const struct fuzz_entry *entry)
{
	struct frame_parts parts = frame_split(input);
	struct buf text = { 0 };

	frame_join(&text, &parts);
	fuzz_check(str_find_char(input, '\n') || str_find_char(input, ';') ||
		   str_equal(buf_str(&text), input));
	rust_cleanup(&text, input);
	shorten_name(&text, input);
	rust_v0_add_unhashed(&text, input);
	label_add_name(&text, input, fuzz_choices(input) % 64);
	markdown_add_text(&text, input);
	source_add_code(&text, input);
	replace_with(input);
	if (input.len <= SHORT_SYMBOL_LEN)
		demangle_here(input);
	/* These start a process. */
	if (!(fuzz_choices(input) >> 56)) {
		find_symbols(input);
		find_frames(input);
	}
	symbol_add_without_parameters(&text, input);
	if (symbol_is_java(input, true, true)) {
		while (input.len)
			buf_add(&text, symbol_next_java_method(&input, true));
	}
	buf_deinit(&text);
}

/* Each line is a symbol. */
static void rewrite_symbols(struct str input, const struct fuzz_entry *entry)
{
	while (input.len) {
		char *symbol = str_dup(str_split(&input, '\n'));

		for (enum cxx_dialect dialect = CXX_CLANG; dialect <= CXX_UNKNOWN; dialect++) {
			struct cxx_rewrite rewrite =
				cxx_rewrite(str_from(symbol), dialect, 1 << 16);

			fuzz_check(!rewrite.is_valid ||
				   str_starts_with(buf_str(&rewrite.symbol), STR("_Z")));
			buf_deinit(&rewrite.symbol);
		}
		if (strlen(symbol) <= SHORT_SYMBOL_LEN)
			demangle_here(str_from(symbol));
		free(symbol);
	}
}

const struct fuzz_entry fuzz_entries[] = {
	{ "cxx-symbols", "tests/golden/pdemangle/*.symbols", rewrite_symbols },
	{ "names", "tests/golden/pcollapse/cases/*names.folded", tidy_names },
	{ 0 },
};
