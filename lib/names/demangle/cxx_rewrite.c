/*
 * Each function is named after the ABI's production that it reads, and writes the new form as it
 * goes. Every name is written as a nested one, "N...E", so the same text serves wherever a
 * substitution puts it.
 */
#include "lib/names/demangle/cxx_rewrite.h"

#include <setjmp.h>

#include "lib/base/arena.h"

/* Copying this many bytes takes less than libiberty takes to print one. */
#define BYTES_PER_COST 16
/* libiberty takes 72 bytes of stack for each byte of a symbol. */
#define REWRITTEN_LEN_MAX ((size_t)512 << 10)

enum kind {
	KIND_TYPE,               /* that has no members, such as a pointer */
	KIND_NAME,               /* a namespace, or a class that has no template arguments */
	KIND_TEMPLATE,           /* without its arguments */
	KIND_ENCLOSING_TEMPLATE, /* the same, of a class that the entity is a member of */
	KIND_INSTANCE,           /* a template with its arguments */
	KIND_CONCEPT,
	KIND_DEPENDENT, /* a template parameter or a decltype */
	KIND_MODULE,
};

struct substitution {
	enum kind kind;
	struct str function; /* "Z...E", if the name is local to one */
	struct str text;     /* of a name, what stands between 'N' and 'E' */
};

enum role {
	AS_NAME,
	AS_ENTITY,  /* the function or variable of an encoding */
	AS_LOCAL,   /* its function has just been written */
	AS_CONCEPT, /* in a type constraint */
};

/* A substitution that is being written, as offsets in the output. */
struct span {
	enum kind kind;
	size_t function, function_end, text, text_end;
};

struct rewriter {
	const char *at, *end;
	const char *no_args_at; /* an 'I' there does not belong to the type before it */
	unsigned open_constraints;
	enum cxx_dialect dialect;
	struct cxx_rewrite *result;
	struct buf *out;
	VEC(struct substitution) substitutions;
	struct arena arena;
	size_t allowance;
	jmp_buf failed;
};

/*
 * Codes, and what follows each. In `operands`, a lower-case letter is a production (see operand()),
 * '*' repeats it up to the next character, and any other character stands for itself.
 */
struct form {
	const char *codes; /* two letters each, and a space between */
	const char *operands;
};

static const struct form special_names[] = {
	{ "TV TT TI TS", "t" }, { "TH TW GV", "n" }, { "TC", "td_t" },
	{ "TA", "a" },          { "Th", "d_f" },     { "Tv", "d_d_f" },
	{ "Tc", "kkf" },        { "GT", "cf" },      { 0 },
};

static const struct form builtin_types[] = {
	{ "Da Dc Dd De Df Dh Di Dn Ds Du", "" },
	{ "DF", "dc" },
	{ "DB DU", "d_" },
	{ 0 },
};

static const struct form exception_specs[] = {
	{ "Do Dx", "" },
	{ "DO", "eE" },
	{ "Dw", "t*E" },
	{ 0 },
};

static const struct form expressions[] = {
	{ "aa oo eq ne lt gt le ge ss pl mi ml dv rm an or eo ls rs cm pm ix ds dt pt dx", "ee" },
	{ "aS pL mI mL dV rM aN oR eO lS rS", "ee" },
	{ "nt ps ng ad de co sp sZ sz az te nx tw aw dl da gs", "e" },
	{ "cl cp il pi", "e*E" },
	{ "st at ti", "t" },
	{ "sc dc cc rc", "te" },
	{ "tl", "te*E" },
	{ "qu dX", "eee" },
	{ "pp mm", "ue" },
	{ "fl fr", "cce" },
	{ "fL fR", "ccee" },
	{ "nw na", "e*_ti" },
	{ "sP", "a*E" },
	{ "di", "se" },
	{ "tr", "" },
	{ 0 },
};

static void type(struct rewriter *r);
static void named_type(struct rewriter *r);
static void expression(struct rewriter *r);
static void template_arg(struct rewriter *r);
static void optional_template_args(struct rewriter *r);
static void encoding(struct rewriter *r);
static bool form(struct rewriter *r, const struct form *forms);
static struct span name(struct rewriter *r, enum role role);

/* Reading and writing */

static _Noreturn void fail(struct rewriter *r)
{
	longjmp(r->failed, 1);
}

static bool is_lower(char c)
{
	return c >= 'a' && c <= 'z';
}

static bool is_one_of(char c, const char *set)
{
	return c && strchr(set, c);
}

static bool sees(const struct rewriter *r, const char *code)
{
	return strncmp(r->at, code, strlen(code)) == 0;
}

static bool skip(struct rewriter *r, const char *code)
{
	if (!sees(r, code))
		return false;
	r->at += strlen(code);
	return true;
}

static void skip_digits(struct rewriter *r)
{
	while (is_digit(*r->at))
		r->at++;
}

static void expect(struct rewriter *r, const char *code)
{
	if (!skip(r, code))
		fail(r);
}

/* For a choice that depends on the compiler. */
static bool is_clang(struct rewriter *r)
{
	r->result->depends_on_dialect = true;
	return r->dialect != CXX_GCC;
}

static void spend(struct rewriter *r, size_t bytes)
{
	r->result->cost += bytes / BYTES_PER_COST;
	if (r->result->cost > r->allowance)
		fail(r);
}

static void emit(struct rewriter *r, struct str text)
{
	spend(r, r->out->len + text.len > REWRITTEN_LEN_MAX ? SIZE_MAX : text.len);
	buf_add(r->out, text);
}

static void copy(struct rewriter *r, size_t len)
{
	if (len > (size_t)(r->end - r->at))
		fail(r);
	emit(r, (struct str){ r->at, len });
	r->at += len;
}

static bool copy_if(struct rewriter *r, const char *code)
{
	if (!sees(r, code))
		return false;
	copy(r, strlen(code));
	return true;
}

static void copy_expected(struct rewriter *r, const char *code)
{
	if (!copy_if(r, code))
		fail(r);
}

static void copy_through(struct rewriter *r, char last)
{
	copy(r, strchrnul(r->at, last) - r->at + 1);
}

/* Reads a production for the substitutions that it defines, and writes nothing. */
static void leave_out(struct rewriter *r, void (*production)(struct rewriter *))
{
	size_t len = r->out->len;

	production(r);
	r->out->len = len;
}

/* Substitutions */

static struct span span_start(const struct rewriter *r, enum kind kind)
{
	return (struct span){ .kind = kind, .text = r->out->len };
}

static struct str save(struct rewriter *r, size_t start, size_t end)
{
	spend(r, end - start);
	return arena_copy_str(&r->arena, str_skip(str_take(buf_str(r->out), end), start));
}

/* A span that has no end yet ends here. */
static void add_substitution(struct rewriter *r, struct span span)
{
	struct substitution added = { span.kind, save(r, span.function, span.function_end),
				      save(r, span.text, span.text_end ?: r->out->len) };

	if (r->dialect == CXX_UNKNOWN && r->result->depends_on_dialect)
		added = (struct substitution){ span.kind, STR(""), STR("1?") };
	vec_push(&r->substitutions, added);
}

/* What the next substitution stands for, without reading it; NULL if none is next. */
static const struct substitution *peek_substitution(struct rewriter *r)
{
	size_t index = 0;

	if (*r->at != 'S' || is_lower(r->at[1]))
		return NULL;
	for (const char *at = r->at + 1; *at != '_'; at++) {
		if (!(is_digit(*at) || (*at >= 'A' && *at <= 'Z')) ||
		    index > r->substitutions.count)
			fail(r);
		index = index * 36 + (is_digit(*at) ? *at - '0' : *at - 'A' + 10);
	}
	index += r->at[1] != '_';
	if (index >= r->substitutions.count)
		fail(r);
	return &r->substitutions.items[index];
}

static bool sees_substitution_of(struct rewriter *r, enum kind kind)
{
	const struct substitution *next = peek_substitution(r);

	return next && next->kind == kind;
}

static bool sees_known_template(struct rewriter *r)
{
	return sees_substitution_of(r, KIND_TEMPLATE) ||
	       sees_substitution_of(r, KIND_ENCLOSING_TEMPLATE);
}

static void substitution(struct rewriter *r)
{
	emit(r, peek_substitution(r)->text);
	r->at = strchr(r->at, '_') + 1;
}

/* Templates */

static void requires_clause(struct rewriter *r)
{
	if (!skip(r, "Q"))
		return;
	r->open_constraints++;
	leave_out(r, expression);
	r->open_constraints--;
}

static void type_constraint(struct rewriter *r)
{
	r->open_constraints++;
	name(r, AS_CONCEPT);
	/* GCC writes them after the name, so the concept is no candidate for substitution. */
	optional_template_args(r);
	r->open_constraints--;
}

static bool sees_template_param_decl(const struct rewriter *r)
{
	return *r->at == 'T' && is_one_of(r->at[1], "ykntp");
}

static void template_param_decl(struct rewriter *r)
{
	if (skip(r, "Tk")) {
		leave_out(r, type_constraint);
		emit(r, STR("Ty"));
	} else if (copy_if(r, "Tn")) {
		type(r);
	} else if (copy_if(r, "Tp")) {
		template_param_decl(r);
	} else if (copy_if(r, "Tt")) {
		while (!copy_if(r, "E")) {
			template_param_decl(r);
			requires_clause(r);
		}
	} else {
		copy_expected(r, "Ty");
	}
}

static void template_arg(struct rewriter *r)
{
	if (sees_template_param_decl(r))
		leave_out(r, template_param_decl);
	if (copy_if(r, "X")) {
		expression(r);
		copy_expected(r, "E");
	} else if (copy_if(r, "J") || copy_if(r, "I")) {
		while (!copy_if(r, "E"))
			template_arg(r);
	} else if (sees(r, "L")) {
		expression(r);
	} else if (sees_known_template(r)) {
		named_type(r);
	} else {
		type(r);
	}
}

static void optional_template_args(struct rewriter *r)
{
	if (!copy_if(r, "I"))
		return;
	for (requires_clause(r); !copy_if(r, "E"); requires_clause(r))
		template_arg(r);
}

static void template_param(struct rewriter *r)
{
	if (sees(r, "TL"))
		copy_through(r, '_');
	else
		copy(r, 1);
	copy(r, strspn(r->at, "0123456789"));
	copy_expected(r, "_");
}

/* Names */

static void plain_name(struct rewriter *r)
{
	name(r, AS_NAME);
}

static void source_name(struct rewriter *r)
{
	char *text;

	if (!is_digit(*r->at))
		fail(r);

	unsigned long len = strtoul(r->at, &text, 10);
	copy(r, text - r->at);
	copy(r, len);
}

/* In "cvRT_IiE", the arguments are those of the operator. */
static void conversion_type(struct rewriter *r)
{
	const char *outer = r->no_args_at;
	const char *base = r->at + strspn(r->at, "PROrVK");

	if (is_one_of(*base, "TS") && !is_lower(base[1]))
		r->no_args_at = strchrnul(base, '_') + 1;
	type(r);
	r->no_args_at = outer;
}

static void operator_name(struct rewriter *r)
{
	if (copy_if(r, "cv")) {
		/* libiberty cannot print "operator A<T>" unless the type has a qualifier. */
		emit(r, STR("U1" CXX_MARK));
		conversion_type(r);
	} else if (copy_if(r, "li")) {
		source_name(r);
	} else {
		copy(r, 2);
	}
}

static void closure_type_name(struct rewriter *r)
{
	while (sees_template_param_decl(r))
		template_param_decl(r);
	for (requires_clause(r); !copy_if(r, "E"); requires_clause(r))
		type(r);
	copy_through(r, '_');
}

static void optional_module_name(struct rewriter *r)
{
	struct span module = span_start(r, KIND_MODULE);

	if (sees_substitution_of(r, KIND_MODULE))
		substitution(r);
	while (copy_if(r, "W")) {
		copy_if(r, "P");
		source_name(r);
		add_substitution(r, module);
	}
}

/* Leaves out the base class, after which libiberty would name the constructor. */
static void inheriting_constructor(struct rewriter *r)
{
	emit(r, STR("C"));
	copy(r, 1);
	if (is_clang(r)) {
		leave_out(r, plain_name);
		optional_template_args(r);
	} else {
		leave_out(r, type);
	}
}

static void unqualified_name(struct rewriter *r)
{
	optional_module_name(r);

	bool is_friend = skip(r, "F");
	/* Internal linkage does not show in a name. */
	skip(r, "L");

	bool has_no_return_type = sees(r, "C") || sees(r, "cv");
	if (is_digit(*r->at)) {
		source_name(r);
	} else if (copy_if(r, "Ul")) {
		closure_type_name(r);
	} else if (copy_if(r, "Ut")) {
		copy_through(r, '_');
	} else if (copy_if(r, "DC")) {
		while (!copy_if(r, "E"))
			source_name(r);
	} else if (skip(r, "CI")) {
		inheriting_constructor(r);
	} else if (is_one_of(*r->at, "CD") && is_digit(r->at[1])) {
		copy(r, 2);
	} else if (is_lower(*r->at)) {
		operator_name(r);
	} else {
		fail(r);
	}

	size_t untagged_len = r->out->len;
	while (copy_if(r, "B"))
		source_name(r);
	/* libiberty takes any template with an ABI tag to have a return type. */
	if (has_no_return_type && sees(r, "I"))
		r->out->len = untagged_len;
	if (is_friend)
		emit(r, STR("B7" CXX_MARK "friend"));
}

/* "Sa" for std::allocator and the like, which are no candidates for substitution. */
static bool sees_abbreviation(const struct rewriter *r)
{
	return *r->at == 'S' && is_one_of(r->at[1], "absiod");
}

static bool sees_decltype(const struct rewriter *r)
{
	return sees(r, "Dt") || sees(r, "DT");
}

/* Reads what a name starts with. False if that is not a new candidate for substitution. */
static bool first_component(struct rewriter *r, struct span *span)
{
	const struct substitution *known = peek_substitution(r);

	if (known && known->kind != KIND_MODULE) {
		if (known->kind == KIND_TYPE)
			fail(r);
		span->kind = known->kind;
		substitution(r);
		return false;
	}
	if (sees_abbreviation(r)) {
		copy(r, 2);
		return false;
	}
	if (sees(r, "T")) {
		span->kind = KIND_DEPENDENT;
		template_param(r);
	} else if (sees_decltype(r)) {
		span->kind = KIND_DEPENDENT;
		copy(r, 2);
		expression(r);
		copy_expected(r, "E");
	} else if (*r->at == 'u' && is_digit(r->at[1])) {
		/* A vendor's type, or a trait such as __decay(T), which is written as a template.
		 */
		span->kind = KIND_DEPENDENT;
		r->at++;
		source_name(r);
		optional_template_args(r);
	} else {
		copy_if(r, "St");
		unqualified_name(r);
	}
	return true;
}

static void next_component(struct rewriter *r, struct span *span)
{
	/* A closure in the initializer of the member before it. */
	skip(r, "M");
	if (sees(r, "I")) {
		if (span->kind == KIND_INSTANCE)
			fail(r);
		optional_template_args(r);
		if (span->kind != KIND_DEPENDENT)
			span->kind = KIND_INSTANCE;
	} else {
		span->kind = KIND_NAME;
		unqualified_name(r);
	}
}

static void discriminator(struct rewriter *r)
{
	if (r->at[0] == '_' && is_digit(r->at[1])) {
		r->at += 2;
	} else if (sees(r, "__") && is_digit(r->at[2])) {
		r->at += 2;
		skip_digits(r);
		expect(r, "_");
	}
}

static struct span local_name(struct rewriter *r)
{
	size_t function = r->out->len;
	struct span span = span_start(r, KIND_TYPE);

	copy(r, 1);
	encoding(r);
	copy_expected(r, "E");
	if (r->at[0] == 'd' && (r->at[1] == '_' || is_digit(r->at[1])))
		copy_through(r, '_');

	size_t function_end = r->out->len;
	if (!copy_if(r, "s")) {
		span = name(r, AS_LOCAL);
		span.function = function;
		span.function_end = function_end;
	}
	discriminator(r);
	return span;
}

/*
 * Adds the candidates for substitution within the name. The whole is one only where it is a type,
 * so it is returned.
 */
static struct span name(struct rewriter *r, enum role role)
{
	static const enum kind template_kinds[] = { [AS_NAME] = KIND_TEMPLATE,
						    [AS_ENTITY] = KIND_ENCLOSING_TEMPLATE,
						    [AS_LOCAL] = KIND_TEMPLATE,
						    [AS_CONCEPT] = KIND_CONCEPT };

	if (sees(r, "Z"))
		return local_name(r);

	bool is_nested = skip(r, "N");
	/* 'H' marks an explicit object parameter, which is listed with the others. */
	skip(r, "H");

	struct str qualifiers = { r->at, is_nested ? strspn(r->at, "rVKRO") : 0 };
	r->at += qualifiers.len;

	const struct substitution *known = peek_substitution(r);
	if (known && known->kind == KIND_CONCEPT && role != AS_CONCEPT)
		fail(r);

	struct span span = { .kind = KIND_NAME, .function = r->out->len };
	if (known && role != AS_LOCAL)
		emit(r, known->function);
	span.function_end = r->out->len;
	emit(r, STR("N"));
	emit(r, qualifiers);
	span.text = r->out->len;

	bool is_new = first_component(r, &span);
	bool has_args = sees(r, "I") && r->at != r->no_args_at && span.kind != KIND_INSTANCE;
	if (role == AS_CONCEPT && !is_nested && has_args && is_new && !is_clang(r))
		has_args = false;
	for (; is_nested ? !skip(r, "E") : has_args; has_args = false, is_new = true) {
		if (sees(r, "I") && span.kind == KIND_NAME && is_new)
			span.kind = template_kinds[role];
		if (is_new)
			add_substitution(r, span);
		next_component(r, &span);
	}
	span.text_end = r->out->len;
	emit(r, STR("E"));
	return span;
}

static void encoding(struct rewriter *r)
{
	if (form(r, special_names))
		return;
	name(r, AS_ENTITY);
	if (skip(r, "Ua9enable_if"))
		leave_out(r, optional_template_args);
	while (!is_one_of(*r->at, "EQ.") && r->at < r->end)
		type(r);
	requires_clause(r);
}

/* Types */

static bool sees_function_type(const struct rewriter *r)
{
	return *r->at == 'F' || (*r->at == 'D' && is_one_of(r->at[1], "oOwx"));
}

static void function_type(struct rewriter *r)
{
	while (form(r, exception_specs))
		;
	copy_expected(r, "F");
	copy_if(r, "Y");
	while (!copy_if(r, "E") && !copy_if(r, "RE") && !copy_if(r, "OE"))
		type(r);
}

/* Reads a type that is made from others, if one is next. */
static bool compound_type(struct rewriter *r)
{
	if (is_one_of(*r->at, "rVK")) {
		copy(r, strspn(r->at, "rVK"));
		/* A function type and its qualifiers are one candidate. */
		(sees_function_type(r) ? function_type : type)(r);
		return true;
	}
	if (sees_function_type(r)) {
		function_type(r);
		return true;
	}
	if (copy_if(r, "A") || copy_if(r, "Dv")) {
		if (is_digit(*r->at))
			copy(r, strspn(r->at, "0123456789"));
		else if (!sees(r, "_"))
			expression(r);
		copy_expected(r, "_");
	} else if (*r->at == 'U' && is_digit(r->at[1])) {
		copy(r, 1);
		source_name(r);
		optional_template_args(r);
	} else if (copy_if(r, "M")) {
		type(r);
	} else if (is_one_of(*r->at, "PROCG")) {
		copy(r, 1);
	} else if (!copy_if(r, "Dp")) {
		return false;
	}
	type(r);
	return true;
}

/* The text of the enclosing template that the next name starts with; empty if there is none. */
static struct str peek_enclosing_template(struct rewriter *r)
{
	const char *start = r->at;

	skip(r, "N");

	const struct substitution *known = peek_substitution(r);
	r->at = start;
	return known && known->kind == KIND_ENCLOSING_TEMPLATE ? known->text : STR("");
}

/* Whether the output, from there on, has no template argument but outermost parameters. */
static bool has_only_params(struct rewriter *r, size_t offset)
{
	const char *args = buf_cstr(r->out) + offset;

	return !args[strspn(args, "IJXNEDpT_0123456789")];
}

static void named_type(struct rewriter *r)
{
	const struct substitution *known = peek_substitution(r);
	const char *known_end = known ? strchr(r->at, '_') + 1 : NULL;

	if (known && known->kind == KIND_TYPE) {
		substitution(r);
	} else if (sees_abbreviation(r) && r->at[2] != 'I') {
		copy(r, 2);
	} else {
		/* The keyword in "struct T::a". */
		if (*r->at == 'T' && is_one_of(r->at[1], "sue"))
			r->at += 2;

		/* In a constraint, Clang counts "A<T>" twice where the class A<T> names itself. */
		size_t enclosing_len = r->open_constraints ? peek_enclosing_template(r).len : 0;
		struct span span = name(r, AS_NAME);

		if (r->at != known_end)
			add_substitution(r, span);
		if (enclosing_len && span.kind == KIND_INSTANCE &&
		    has_only_params(r, span.text + enclosing_len) && is_clang(r))
			add_substitution(r, span);
	}
}

static void type(struct rewriter *r)
{
	struct span span = span_start(r, KIND_TYPE);

	if (is_one_of(*r->at, "abcdefghijlmnostvwxyz")) {
		copy(r, 1);
	} else if (sees(r, "Dk") || sees(r, "DK")) {
		emit(r, r->at[1] == 'k' ? STR("Da") : STR("Dc"));
		r->at += 2;
		leave_out(r, type_constraint);
	} else if (compound_type(r)) {
		add_substitution(r, span);
	} else if (sees_known_template(r) && strchr(r->at, '_')[1] != 'I') {
		/* It is no type without arguments, which exposes a wrong dialect. */
		fail(r);
	} else if (!form(r, builtin_types)) {
		named_type(r);
	}
}

/* Expressions */

static void base_unresolved_name(struct rewriter *r)
{
	if (copy_if(r, "on"))
		operator_name(r);
	else if (copy_if(r, "dn") && !is_digit(*r->at))
		type(r);
	else
		source_name(r);
	optional_template_args(r);
}

/* Whether Clang would have a list of names next, after "sr", where GCC would have a type. */
static bool sees_qualifier_levels(struct rewriter *r)
{
	const char *start = r->at;
	bool found = skip(r, "N")
			     ? is_one_of(*r->at, "TDNu") || sees_substitution_of(r, KIND_DEPENDENT)
			     : is_digit(*r->at);

	r->at = start;
	return found && is_clang(r);
}

/* Leaves the name open, so that the levels after it become its components. */
static void unresolved_type(struct rewriter *r)
{
	size_t start = r->out->len;

	type(r);
	if (r->out->data[start] != 'N')
		fail(r);
	r->out->len--;
}

static void scoped_unresolved_name(struct rewriter *r)
{
	if (sees_qualifier_levels(r)) {
		if (skip(r, "N"))
			unresolved_type(r);
		else
			emit(r, STR("N"));
		while (!copy_if(r, "E")) {
			source_name(r);
			optional_template_args(r);
		}
	} else {
		type(r);
	}
	base_unresolved_name(r);
}

static void expr_primary(struct rewriter *r)
{
	if (copy_if(r, "_Z") || copy_if(r, "Z")) {
		encoding(r);
		copy_expected(r, "E");
	} else {
		type(r);
		copy_through(r, 'E');
	}
}

/* libiberty knows no nesting level or qualifiers here, and would print neither. */
static void function_param(struct rewriter *r)
{
	if (skip(r, "fL")) {
		skip_digits(r);
		expect(r, "p");
	} else {
		expect(r, "fp");
	}
	r->at += strspn(r->at, "rVK");
	emit(r, STR("fp"));
	if (!copy_if(r, "T"))
		copy_through(r, '_');
}

static void requires_expression(struct rewriter *r)
{
	if (skip(r, "rQ")) {
		while (!skip(r, "_"))
			type(r);
	} else {
		expect(r, "rq");
	}
	while (!skip(r, "E")) {
		if (skip(r, "T")) {
			type(r);
		} else if (skip(r, "Q")) {
			expression(r);
		} else {
			expect(r, "X");
			expression(r);
			skip(r, "N");
			if (skip(r, "R"))
				type_constraint(r);
		}
	}
}

static void expression(struct rewriter *r)
{
	if (copy_if(r, "L")) {
		expr_primary(r);
	} else if (sees(r, "T")) {
		template_param(r);
		optional_template_args(r);
	} else if (copy_if(r, "sr")) {
		scoped_unresolved_name(r);
	} else if (is_digit(*r->at) || sees(r, "on") || sees(r, "dn")) {
		base_unresolved_name(r);
	} else if (sees(r, "fp") || (sees(r, "fL") && is_digit(r->at[2]))) {
		function_param(r);
	} else if (sees(r, "rq") || sees(r, "rQ")) {
		leave_out(r, requires_expression);
		emit(r, STR("14requires {...}"));
	} else if (skip(r, "so")) {
		/* A subobject. With no offset it is an array's first element, and the array will
		 * do. */
		leave_out(r, type);
		expression(r);
		expect(r, "E");
	} else if (copy_if(r, "cv")) {
		type(r);
		if (!copy_if(r, "_"))
			expression(r);
		else
			while (!copy_if(r, "E"))
				expression(r);
	} else if (copy_if(r, "u")) {
		source_name(r);
		while (!copy_if(r, "E"))
			template_arg(r);
	} else if (!form(r, expressions)) {
		fail(r);
	}
}

/* Forms */

static void operand(struct rewriter *r, char letter)
{
	switch (letter) {
	case 'a':
		return template_arg(r);
	case 'c': /* any character */
		return copy(r, 1);
	case 'd': /* a number, which may be negative */
		return copy(r, strspn(r->at, "n0123456789"));
	case 'e':
		return expression(r);
	case 'f': /* a function */
		return encoding(r);
	case 'i': /* the initializer of a new-expression */
		return copy_if(r, "E") ? (void)0 : expression(r);
	case 'k': /* a call offset */
		if (sees(r, "v"))
			copy_through(r, '_');
		return copy_through(r, '_');
	case 'n':
		return plain_name(r);
	case 's':
		return source_name(r);
	case 't':
		return type(r);
	case 'u': /* the mark of a prefix operator */
		return (void)copy_if(r, "_");
	default:
		if (*r->at != letter)
			fail(r);
		copy(r, 1);
	}
}

static bool sees_one_of(const struct rewriter *r, const char *codes)
{
	for (;; codes += 3) {
		if (r->at[0] == codes[0] && r->at[1] == codes[1])
			return true;
		if (!codes[2])
			return false;
	}
}

/* Reads one of the forms, if one is next. */
static bool form(struct rewriter *r, const struct form *forms)
{
	while (forms->codes && !sees_one_of(r, forms->codes))
		forms++;
	if (!forms->codes)
		return false;
	copy(r, 2);
	for (const char *letter = forms->operands; *letter; letter++) {
		if (letter[1] != '*') {
			operand(r, *letter);
			continue;
		}
		while (*r->at != letter[2])
			operand(r, *letter);
		letter++;
	}
	return true;
}

static bool mangled_name(struct rewriter *r)
{
	if (setjmp(r->failed))
		return false;
	copy_expected(r, "_Z");
	encoding(r);
	if (sees(r, "."))
		copy(r, r->end - r->at);
	return r->at == r->end;
}

struct cxx_rewrite cxx_rewrite(struct str symbol, enum cxx_dialect dialect, size_t allowance)
{
	struct cxx_rewrite result = { 0 };
	struct rewriter r = { .at = symbol.ptr,
			      .end = str_end(symbol),
			      .dialect = dialect,
			      .result = &result,
			      .out = &result.symbol,
			      .allowance = allowance };

	result.is_valid = mangled_name(&r);
	vec_deinit(&r.substitutions);
	arena_deinit(&r.arena);
	return result;
}
