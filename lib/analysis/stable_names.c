#include "lib/analysis/stable_names.h"

#include "lib/analysis/rename.h"
#include "lib/names/frame.h"
#include "lib/names/rust_v0.h"
#include "lib/profile/comm.h"

#define ANY_ADDRESS "0x..."
/* A shorter hexadecimal number inside a name is more likely a constant. */
#define ADDRESS_DIGITS_MIN 4
#define BARE_ADDRESS_DIGITS_MIN 8
#define RUST_HASH_DIGITS 16
/* Demanglers take a hash with too few different digits for a part of the name. */
#define ANY_RUST_HASH "17h0123456789abcdefE"
#define CRATE_HASH_DIGITS_MIN 8

/* Removes the prefix and then at least that many digits from the end of *text, if all are there. */
static bool cut_number(struct str *text, const char *prefix, bool (*test)(char), size_t least)
{
	struct str rest = *text;

	while (rest.len && test(rest.ptr[rest.len - 1]))
		rest.len--;
	if (text->len - rest.len < least || !str_cut_suffix(&rest, str_from(prefix)) || !rest.len)
		return false;
	*text = rest;
	return true;
}

/* Removes one suffix such as ".isra.0". A method may be called clone, so most need a number. */
static bool cut_plain_suffix(struct str *name)
{
	static const char *const numbered[] = {
		".llvm.",     ".isra.",  ".constprop.", ".part.",        ".cold.",
		".lto_priv.", ".clone.", ".__uniq.",    ".specialized.", ".localalias.",
	};
	static const char *const bare[] = { ".cold", ".warm", ".localalias" };

	for (size_t i = 0; i < ARRAY_LEN(numbered); i++) {
		if (cut_number(name, numbered[i], is_digit, 1))
			return true;
	}
	for (size_t i = 0; i < ARRAY_LEN(bare); i++) {
		if (name->len > strlen(bare[i]) && str_cut_suffix(name, str_from(bare[i])))
			return true;
	}
	/* Old releases of LLVM wrote hexadecimal. Anywhere else, "f.1" may be a name of its own. */
	return cut_number(name, ".llvm.", is_hex, 1) ||
	       (str_starts_with(*name, STR("_Z")) && cut_number(name, ".", is_digit, 1));
}

/* Removes a suffix as demanglers show it: " [clone .cold]" or " (.llvm.123)". */
static bool cut_demangled_suffix(struct str *name)
{
	bool is_gnu = str_ends_with(*name, STR("]"));

	if (!is_gnu && !str_ends_with(*name, STR(")")))
		return false;

	const char *start = str_find_last_char(*name, is_gnu ? '[' : '(');
	if (!start || start < name->ptr + 2 ||
	    !str_starts_with(str_between(start - 1, str_end(*name)),
			     is_gnu ? STR(" [clone .") : STR(" (.")) ||
	    str_starts_with(str_between(start, str_end(*name)), STR("(..")))
		return false;
	*name = str_between(name->ptr, start - 1);
	return true;
}

static struct str without_suffixes(struct str name)
{
	cut_number(&name, "+0x", is_hex, 1);
	while (cut_plain_suffix(&name) || cut_demangled_suffix(&name))
		;
	return name;
}

static bool is_digit_or_dash(char c)
{
	return is_digit(c) || c == '-';
}

/* Text that varies, anywhere in a name or a module: a start, a number and an end. */
static const struct variable {
	const char *start;
	bool (*is_digit)(char);
	size_t digits_min, digits_max;
	const char *end, *replacement;
	bool starts_word;
} variables[] = {
	{ "0x", is_hex, ADDRESS_DIGITS_MIN, SIZE_MAX, "", ANY_ADDRESS, true },
	/* "[libc.so.6 <7f3c2a>]", from pcollapse --addrs */
	{ " <", is_hex, 1, SIZE_MAX, ">]", "]", false },
	/* Rust: "f::h0123456789abcdef", "std[0123456789abcdef]::f", "libstd-0123456789abcdef.so" */
	{ "::h", is_hex, RUST_HASH_DIGITS, RUST_HASH_DIGITS, "", "", false },
	{ "[", is_hex, CRATE_HASH_DIGITS_MIN, RUST_HASH_DIGITS, "]::", "::", false },
	{ "-", is_hex, RUST_HASH_DIGITS, RUST_HASH_DIGITS, "", "", false },
	/* The files of JIT compilers are named after the process. */
	{ "perf-", is_digit, 1, SIZE_MAX, ".map", "perf.map", true },
	{ "jitted-", is_digit_or_dash, 1, SIZE_MAX, ".so", "jitted.so", true },
	/* The JVM numbers lambdas as it meets them. */
	{ "$$Lambda$", is_digit, 1, SIZE_MAX, "", "$$Lambda", false },
};

static bool cut_variable(struct str *text, const struct variable *variable)
{
	struct str rest = *text;

	if (*rest.ptr != *variable->start || !str_cut_prefix(&rest, str_from(variable->start)))
		return false;

	size_t digits = str_span(rest, variable->is_digit);
	rest = str_skip(rest, digits);
	if (digits < variable->digits_min || digits > variable->digits_max ||
	    !str_cut_prefix(&rest, str_from(variable->end)))
		return false;
	*text = rest;
	return true;
}

static void add_without_variables(struct buf *buf, struct str text)
{
	for (struct str rest = text; rest.len;) {
		bool starts_word = rest.ptr == text.ptr || !is_name_char(rest.ptr[-1]);
		const struct variable *found = NULL;

		if (*rest.ptr == '[' && frame_version_tag_len(rest)) {
			rest = str_skip(rest, frame_version_tag_len(rest));
			continue;
		}
		for (size_t i = 0; i < ARRAY_LEN(variables) && !found; i++) {
			if ((starts_word || !variables[i].starts_word) &&
			    cut_variable(&rest, &variables[i]))
				found = &variables[i];
		}
		if (found) {
			buf_add(buf, str_from(found->replacement));
		} else {
			buf_add_char(buf, *rest.ptr);
			rest = str_skip(rest, 1);
		}
	}
}

static bool is_address(struct str name)
{
	if (str_cut_prefix(&name, STR("0x")))
		return str_all(name, is_hex);
	return name.len >= BARE_ADDRESS_DIGITS_MIN && str_all(name, is_hex) &&
	       !str_all(name, is_alpha);
}

/* Removes the hash, and the 'E' after it, from a symbol in Rust's legacy mangling. */
static bool cut_legacy_hash(struct str *name)
{
	struct str rest = *name;

	if (!str_starts_with(rest, STR("_ZN")) || !str_cut_suffix(&rest, STR("E")) ||
	    !cut_number(&rest, "17h", is_hex, RUST_HASH_DIGITS))
		return false;
	*name = rest;
	return true;
}

static bool is_v8_tier(char c)
{
	return c && strchr("~^+*'", c);
}

/*
 * V8's "JS:*f /a.js:41:15" has the compiler's tier, and a position that any edit above it moves.
 * Only a function with no name needs that.
 */
static bool add_v8_name(struct buf *buf, struct str name)
{
	static const char *const kinds[][2] = {
		{ "JS:", "JS:" },         { "LazyCompile:", "JS:" },
		{ "Function:", "JS:" },   { "InterpretedFunction:", "JS:" },
		{ "Script:", "Script:" }, { "Eval:", "Eval:" },
	};

	for (size_t i = 0; i < ARRAY_LEN(kinds); i++) {
		struct str rest = name;

		if (!str_cut_prefix(&rest, str_from(kinds[i][0])) ||
		    str_starts_with(rest, STR(":")))
			continue;
		rest = str_skip(rest, str_span(rest, is_v8_tier));
		while (!str_starts_with(rest, STR(" ")) && cut_number(&rest, ":", is_digit, 1))
			;
		buf_add(buf, str_from(kinds[i][1]));
		buf_add(buf, rest);
		return true;
	}
	return false;
}

static void add_stable_name(struct buf *buf, struct str name)
{
	if (rust_v0_add_unhashed(buf, name) || add_v8_name(buf, name))
		return;
	name = without_suffixes(name);
	if (is_address(name)) {
		buf_add(buf, STR(ANY_ADDRESS));
	} else if (cut_legacy_hash(&name)) {
		buf_add(buf, name);
		buf_add(buf, STR(ANY_RUST_HASH));
	} else {
		add_without_variables(buf, name);
	}
}

void stable_names_add_frame(struct buf *buf, struct str frame)
{
	struct frame_parts parts = frame_split(frame);
	size_t start = buf->len;

	add_without_variables(buf, str_between(frame.ptr, parts.name.ptr));
	add_stable_name(buf, parts.name);
	buf_add(buf, str_between(str_end(parts.name), str_end(frame)));
	if (buf->len == start)
		buf_add(buf, frame);
}

struct str stable_names_thread(struct str comm)
{
	struct str name = comm;

	cut_number(&name, "/", is_digit, 1);
	if (!cut_number(&name, "-", is_digit, 1) &&
	    !(name.len > strlen("-?") && str_cut_suffix(&name, STR("-?"))))
		name = comm;
	/* Cargo ends a test's name in a hash, of which the kernel keeps what fits. */
	if (name.len == COMM_LEN_MAX)
		cut_number(&name, "-", is_hex, ADDRESS_DIGITS_MIN);
	/* perf's name for a thread whose own it never saw. */
	if (str_starts_with(name, STR(":")) && str_all(str_skip(name, 1), is_digit))
		return STR("[unknown]");
	return name;
}

/* Whether the compiler split the frame's code off a function, which then calls it. */
static bool is_split_off(struct str frame)
{
	return str_find(frame, STR(".part.")) || str_find(frame, STR(".cold"));
}

static bool stabilize_frame(const void *context, uint32_t id, struct str name, struct buf *text)
{
	stable_names_add_frame(text, name);
	return true;
}

static int rename_nodes(struct profile *profile, const bool *is_comm, struct error *err)
{
	const struct tree *old = &profile->tree;
	uint32_t *name_map = rename_map(&profile->names, stabilize_frame, NULL);
	uint32_t *node_map = xcalloc(tree_count(old), sizeof(*node_map));
	struct tree renamed;

	tree_init(&renamed);
	for (uint32_t node = 1; node < tree_count(old); node++) {
		uint32_t parent = tree_parent(old, node), name = name_map[tree_name(old, node)];

		if (parent == TREE_ROOT || is_comm[node]) {
			name = strtab_intern(&profile->names, stable_names_thread(strtab_get(
								      &profile->names, name)));
		} else if (name == name_map[tree_name(old, parent)] && !is_comm[parent] &&
			   is_split_off(profile_name(profile, node)) &&
			   !is_split_off(profile_name(profile, parent))) {
			node_map[node] = node_map[parent];
			continue;
		}
		node_map[node] = tree_child(&renamed, node_map[parent], name);
	}

	int status = profile_remap(profile, &renamed, node_map, err);
	free(node_map);
	free(name_map);
	return status;
}

int stable_names_apply(struct profile *profile, struct error *err)
{
	bool *is_comm = comm_find_nodes(profile);
	int status = rename_nodes(profile, is_comm, err);

	free(is_comm);
	return status;
}
