#include "lib/cli/options.h"

#include <getopt.h>
#include <limits.h>

#include "lib/base/weight.h"

#define HELP_COLUMN 28
/* getopt_long() returns a letter, or this plus the option's index. */
#define FIRST_LONG_CODE (UCHAR_MAX + 1)

int option_true(const char *value, void *target, struct error *err)
{
	*(bool *)target = true;
	return 0;
}

int option_false(const char *value, void *target, struct error *err)
{
	*(bool *)target = false;
	return 0;
}

int option_ignore(const char *value, void *target, struct error *err)
{
	return 0;
}

int option_string(const char *value, void *target, struct error *err)
{
	*(const char **)target = value;
	return 0;
}

int option_append(const char *value, void *target, struct error *err)
{
	vec_push((string_list *)target, value);
	return 0;
}

int option_count(const char *value, void *target, struct error *err)
{
	uint64_t count;

	if (!str_to_u64(str_from(value), &count) || count < 1 || count > INT32_MAX)
		return error_set(err, "expected a whole number from 1 to %d", INT32_MAX);
	*(uint32_t *)target = (uint32_t)count;
	return 0;
}

int option_positive(const char *value, void *target, struct error *err)
{
	struct weight number;

	if (weight_parse(str_from(value), &number) != WEIGHT_VALID || weight_is_zero(number))
		return error_set(err, "expected a number above 0");
	*(double *)target = weight_to_double(number);
	return 0;
}

int option_choose(const char *value, const char *const *choices, struct error *err)
{
	for (int i = 0; choices[i]; i++) {
		if (strcmp(value, choices[i]) == 0)
			return i;
	}
	error_format(err, "expected %s", choices[0]);
	for (int i = 1; choices[i]; i++)
		error_format(err, "%s%s%s", err->text, choices[i + 1] ? ", " : " or ", choices[i]);
	return -1;
}

struct parser {
	VEC(struct option_spec) specs;
	VEC(struct option) long_options;
	struct buf letters;
};

static void add_option(struct parser *parser, const struct option_spec *spec)
{
	struct option option = {
		.name = spec->name,
		.has_arg = spec->value_name ? required_argument : no_argument,
		.val = FIRST_LONG_CODE + (int)parser->specs.count,
	};

	vec_push(&parser->long_options, option);
	vec_push(&parser->specs, *spec);
	if (spec->letter)
		buf_printf(&parser->letters, "%c%s", spec->letter, spec->value_name ? ":" : "");
}

static const struct option_spec *find_spec(const struct parser *parser, int code)
{
	vec_foreach (spec, &parser->specs) {
		if (code && (code == FIRST_LONG_CODE + (spec - parser->specs.items) ||
			     code == spec->letter))
			return spec;
	}
	return NULL;
}

static int apply(const struct parser *parser, int code, char **argv, struct error *err)
{
	const struct option_spec *spec = find_spec(parser, code);

	if (spec) {
		if (spec->set(optarg, spec->target, err) == 0)
			return 0;
		return error_set(err, "--%s '%s': %s", spec->name, optarg ? optarg : "", err->text);
	}
	spec = find_spec(parser, optopt);
	if (spec && code == ':')
		return error_set(err, "--%s needs a value, %s", spec->name, spec->value_name);
	if (spec)
		return error_set(err, "--%s takes no value", spec->name);
	if (optopt)
		return error_set(err, "unknown option '-%c'", optopt);
	return error_set(err, "unknown or ambiguous option '%s'", argv[optind - 1]);
}

int options_parse(const struct option_spec *const *tables, bool stop_at_operand, int argc,
		  char **argv, struct error *err)
{
	struct parser parser = { 0 };
	int status = 0;

	buf_add(&parser.letters, stop_at_operand ? STR("+:") : STR(":"));
	for (; *tables; tables++) {
		for (const struct option_spec *spec = *tables; spec->name; spec++)
			add_option(&parser, spec);
	}
	vec_push(&parser.long_options, (struct option){ 0 });

	optind = 0;
	while (status == 0) {
		int code = getopt_long(argc, argv, buf_cstr(&parser.letters),
				       parser.long_options.items, NULL);
		if (code == -1)
			break;
		status = apply(&parser, code, argv, err);
	}
	vec_deinit(&parser.specs);
	vec_deinit(&parser.long_options);
	buf_deinit(&parser.letters);
	return status < 0 ? -1 : optind;
}

static void describe(const struct option_spec *spec, struct buf *help)
{
	size_t start = help->len;

	if (spec->letter)
		buf_printf(help, "  -%c, --%s", spec->letter, spec->name);
	else
		buf_printf(help, "      --%s", spec->name);
	if (spec->value_name)
		buf_printf(help, " %s", spec->value_name);

	int padding = HELP_COLUMN - (int)(help->len - start);
	if (padding < 2) {
		buf_add_char(help, '\n');
		padding = HELP_COLUMN;
	}
	buf_printf(help, "%*s%s\n", padding, "", spec->help);
}

void options_describe(const struct option_spec *const *tables, struct buf *help)
{
	for (; *tables; tables++) {
		for (const struct option_spec *spec = *tables; spec->name; spec++) {
			if (spec->help)
				describe(spec, help);
		}
	}
}
