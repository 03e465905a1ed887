/*
 * A hash has no fixed length, and back references are byte offsets, so taking one out means
 * finding and renumbering every later reference. That takes the whole grammar.
 */
#include "lib/names/rust_v0.h"

#define BASE 62

static const char base_digits[] = "0123456789abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ";

/*
 * What is still to be read is a stack of letters:
 *   p path        t type         c constant     n name, with no disambiguator
 *   s, l: a disambiguator or a lifetime, if there is one
 *   a, T, D: generic arguments, types or traits, up to an 'E'     b: a trait's bindings
 */
struct parser {
	struct str text; /* what follows "_R" */
	size_t at;
	struct buf out, goals;
	size_t *new_offset; /* for each offset at which something has started */
	bool failed;
};

static char peek(const struct parser *parser)
{
	if (parser->at == parser->text.len)
		return '\0';
	return parser->text.ptr[parser->at];
}

static char copy(struct parser *parser)
{
	char c = peek(parser);

	parser->failed |= !c;
	parser->at += c != '\0';
	buf_add_char(&parser->out, c);
	return c;
}

static bool copy_if(struct parser *parser, char c)
{
	return peek(parser) == c && copy(parser);
}

static void copy_number(struct parser *parser)
{
	while (!parser->failed && copy(parser) != '_')
		;
}

static void copy_tagged_number(struct parser *parser, char tag)
{
	if (copy_if(parser, tag))
		copy_number(parser);
}

static void expect(struct parser *parser, const char *goals)
{
	for (size_t i = strlen(goals); i > 0; i--)
		buf_add_char(&parser->goals, goals[i - 1]);
}

static void copy_name(struct parser *parser)
{
	size_t len = 0;

	copy_if(parser, 'u');
	parser->failed |= !is_digit(peek(parser));
	if (!copy_if(parser, '0')) {
		while (is_digit(peek(parser)) && len <= parser->text.len)
			len = len * 10 + (size_t)(copy(parser) - '0');
	}
	copy_if(parser, '_');
	for (; len && !parser->failed; len--)
		copy(parser);
}

/* A lone "_" is 0, and digits stand for one more than their value. The 'B' has been copied. */
static void renumber_reference(struct parser *parser)
{
	size_t start = parser->at, target = 0;
	char digits[16];
	size_t count = 0;

	for (; peek(parser) != '_' && peek(parser) && target < start; parser->at++) {
		const char *digit = strchr(base_digits, peek(parser));

		target = digit ? target * BASE + (size_t)(digit - base_digits) : start;
	}
	target += parser->at > start;
	if (peek(parser) != '_' || target >= start) {
		parser->failed = true;
		return;
	}
	if (parser->new_offset[target]) {
		for (size_t rest = parser->new_offset[target] - 1; rest || !count; rest /= BASE)
			digits[count++] = base_digits[rest % BASE];
	}
	while (count)
		buf_add_char(&parser->out, digits[--count]);
	copy(parser);
}

static void read_path(struct parser *parser)
{
	char tag = copy(parser);
	size_t kept = parser->out.len;

	switch (tag) {
	case 'C':
		copy_tagged_number(parser, 's');
		parser->out.len = kept;
		expect(parser, "n");
		break;
	case 'M':
		expect(parser, "spt");
		break;
	case 'X':
		expect(parser, "sptp");
		break;
	case 'Y':
		expect(parser, "tp");
		break;
	case 'N':
		copy(parser);
		expect(parser, "psn");
		break;
	case 'I':
		expect(parser, "pa");
		break;
	case 'B':
		renumber_reference(parser);
		break;
	default:
		parser->failed = true;
	}
}

static void read_type(struct parser *parser)
{
	char c = peek(parser);

	if (c >= 'a' && c <= 'z') {
		copy(parser);
	} else if (copy_if(parser, 'A')) {
		expect(parser, "tc");
	} else if (copy_if(parser, 'S') || copy_if(parser, 'P') || copy_if(parser, 'O')) {
		expect(parser, "t");
	} else if (copy_if(parser, 'R') || copy_if(parser, 'Q')) {
		expect(parser, "lt");
	} else if (copy_if(parser, 'T')) {
		expect(parser, "T");
	} else if (copy_if(parser, 'D')) {
		copy_tagged_number(parser, 'G');
		expect(parser, "Dl");
	} else if (copy_if(parser, 'F')) {
		copy_tagged_number(parser, 'G');
		copy_if(parser, 'U');
		expect(parser, copy_if(parser, 'K') && !copy_if(parser, 'C') ? "nTt" : "Tt");
	} else {
		read_path(parser);
	}
}

/* Only those of stable Rust: integers, bool and char. */
static void read_constant(struct parser *parser)
{
	char tag = copy(parser);

	if (tag == 'B')
		renumber_reference(parser);
	else if (tag < 'a' || tag > 'z')
		parser->failed = true;
	else if (tag != 'p')
		copy_number(parser);
}

static void read_goal(struct parser *parser, char goal)
{
	if (goal == 'p')
		read_path(parser);
	else if (goal == 't')
		read_type(parser);
	else if (goal == 'c')
		read_constant(parser);
	else if (goal == 'n')
		copy_name(parser);
	else if (goal == 's' || goal == 'l')
		copy_tagged_number(parser, goal == 's' ? 's' : 'L');
	else if (goal == 'b')
		expect(parser, copy_if(parser, 'p') ? "ntb" : "");
	else if (copy_if(parser, 'E'))
		return;
	else if (goal == 'a')
		expect(parser, peek(parser) == 'L' ? "la" : copy_if(parser, 'K') ? "ca" : "ta");
	else
		expect(parser, goal == 'T' ? "tT" : "pbD");
}

bool rust_v0_add_unhashed(struct buf *buf, struct str symbol)
{
	if (!str_cut_prefix(&symbol, STR("_R")))
		return false;

	struct parser parser = { .text = symbol,
				 .new_offset = xcalloc(symbol.len + 1, sizeof(size_t)) };

	expect(&parser, "p");
	while (parser.goals.len && !parser.failed) {
		parser.new_offset[parser.at] = parser.out.len;
		read_goal(&parser, parser.goals.data[--parser.goals.len]);
	}
	parser.failed |= peek(&parser) && !strchr("CB.$", peek(&parser));
	if (!parser.failed) {
		buf_add(buf, STR("_R"));
		buf_add(buf, buf_str(&parser.out));
	}
	buf_deinit(&parser.out);
	buf_deinit(&parser.goals);
	free(parser.new_offset);
	return !parser.failed;
}
