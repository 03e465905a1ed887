#include "demangle/rust_cleanup.h"

#include "lib/base/utf8.h"
#include "lib/names/demangle/language.h"

#define HASH_PREFIX "::h"
#define HASH_DIGITS 16
/* A disambiguator is 64 random bits, printed without leading zeros. */
#define DISAMBIGUATOR_DIGITS_MIN 10

static bool is_lower_hex(char c)
{
	return is_digit(c) || (c >= 'a' && c <= 'f');
}

/* "::h0123456789abcdef" and any clone suffix, where they end the path; empty if they do not. */
static struct str find_hash(struct str name)
{
	const char *colon = str_find_last_char(name, ':');
	struct str none = str_skip(name, name.len);

	if (!colon || colon - name.ptr < 2)
		return none;

	struct str rest = str_between(colon - 1, str_end(name));
	if (!str_cut_prefix(&rest, STR(HASH_PREFIX)) || str_span(rest, is_lower_hex) != HASH_DIGITS)
		return none;
	rest = str_skip(rest, HASH_DIGITS);

	struct str clone = str_take_while(&rest, is_symbol_char);
	return clone.len && clone.ptr[0] != '.' ? none : str_between(colon - 1, str_end(clone));
}

static bool is_escaped_path_char(char c)
{
	return is_symbol_char(c) || c == ':';
}

/* Java and Scala have '$' in their names too, and Go has "..", so one escape proves nothing. */
static bool has_rust_escapes(struct str path)
{
	return str_find_char(path, '$') &&
	       ((str_find(path, STR("$LT$")) && str_find(path, STR("$GT$"))) ||
		str_find(path, STR("$u7b$$u7b$")) || str_find(path, STR("$u20$")));
}

static void add_utf8(struct buf *buf, uint32_t c)
{
	int trailing = (c >= 0x80) + (c >= 0x800) + (c >= 0x10000);

	buf_add_char(buf, (char)((trailing ? 0xff80U >> trailing : 0) | c >> 6 * trailing));
	while (trailing--)
		buf_add_char(buf, (char)(0x80 | (c >> 6 * trailing & 0x3f)));
}

/* The character for what stands between two '$', or 0. */
static uint32_t decode_escape(struct str code)
{
	static const struct {
		const char *code;
		unsigned char c;
	} named[] = { { "SP", '@' }, { "BP", '*' }, { "RF", '&' }, { "LT", '<' },
		      { "GT", '>' }, { "LP", '(' }, { "RP", ')' }, { "C", ',' } };
	uint64_t c;

	for (size_t i = 0; i < ARRAY_LEN(named); i++) {
		if (str_equal(code, str_from(named[i].code)))
			return named[i].c;
	}
	if (!str_cut_prefix(&code, STR("u")) || !str_hex_to_u64(code, &c) || c > 0x10ffff ||
	    (c >= 0xd800 && c < 0xe000) || utf8_is_control((uint32_t)c))
		return 0;
	return (uint32_t)c;
}

/* Takes an escape off *rest and gives its character, or 0 if *rest starts with none. */
static uint32_t cut_escape(struct str *rest)
{
	struct str after = *rest;

	if (!str_cut_prefix(&after, STR("$")) || !str_find_char(after, '$'))
		return 0;

	uint32_t c = decode_escape(str_split(&after, '$'));
	if (c)
		*rest = after;
	return c;
}

static void add_unescaped(struct buf *buf, struct str path)
{
	for (struct str rest = path; rest.len;) {
		/* rustc puts '_' before a component that would start with an escape. */
		if (str_starts_with(rest, STR("_$")) &&
		    (rest.ptr == path.ptr || rest.ptr[-1] == ':'))
			rest = str_skip(rest, 1);

		uint32_t c = cut_escape(&rest);
		if (c) {
			add_utf8(buf, c);
		} else if (str_cut_prefix(&rest, STR(".."))) {
			buf_add(buf, STR("::"));
		} else {
			buf_add_char(buf, *rest.ptr);
			rest = str_skip(rest, 1);
		}
	}
}

/* c++filt prints a v0 crate as "core[846817f741e54dfd]::". */
static void add_without_disambiguators(struct buf *buf, struct str rest)
{
	for (const char *open; (open = str_find_char(rest, '['));) {
		struct str before = str_between(rest.ptr, open);
		struct str inside = str_skip(rest, before.len + 1);
		size_t digits = str_span(inside, is_lower_hex);

		buf_add(buf, before);
		if (before.len && digits >= DISAMBIGUATOR_DIGITS_MIN && digits <= HASH_DIGITS &&
		    str_starts_with(str_skip(inside, digits), STR("]::"))) {
			rest = str_skip(inside, digits + 1);
		} else {
			buf_add_char(buf, '[');
			rest = inside;
		}
	}
	buf_add(buf, rest);
}

void rust_cleanup(struct buf *buf, struct str name)
{
	struct str hash = find_hash(name);
	struct str path = str_between(name.ptr, hash.ptr);

	if (hash.len ? str_all(path, is_escaped_path_char) : has_rust_escapes(path))
		add_unescaped(buf, path);
	else
		add_without_disambiguators(buf, path);
	buf_add(buf, str_between(str_end(hash), str_end(name)));
}
