/* C++. libiberty has two ways to take exponential time in silence, and both are foreseen here. */
#include "lib/names/demangle/cxx_rewrite.h"
#include "lib/names/demangle/language.h"
#include "lib/names/demangle/libiberty.h"

#define BACKTRACKS_MAX 10
/* Fewer back references than this cannot make a tree much larger than its symbol. */
#define HARMLESS_REFERENCES 12
/* libiberty prints no tree that is half as deep. */
#define TREE_DEPTH_MAX 4096

/* The parsed symbol. Back references share nodes, which all lie in one array. */
struct parse {
	const struct demangle_component *nodes;
	size_t node_count;
	uint32_t *sizes; /* of each node's subtree with the sharing undone; 0 until known */
};

/*
 * In a conversion operator's type, the parser reads the arguments after a template parameter
 * ("T_I...") twice, so each one nested in another doubles its time.
 */
static bool may_backtrack_too_often(struct str symbol)
{
	/* Few symbols have a template parameter, and one letter is the quicker to look for. */
	const char *at = strchr(symbol.ptr, 'T') ? strstr(symbol.ptr, "cv") : NULL;
	int count = 0;

	while (at && (at = strchr(at, 'T'))) {
		at += 1 + strspn(at + 1, "0123456789");
		count += at[0] == '_' && at[1] == 'I';
	}
	return count > BACKTRACKS_MAX;
}

static bool may_search_a_large_pack(struct str symbol)
{
	size_t references = 0;

	for (const char *at = symbol.ptr; (at = strchr(at, 'S')); at++)
		references++;
	return references > HARMLESS_REFERENCES &&
	       (strstr(symbol.ptr, "Dp") || strstr(symbol.ptr, "sp") || strstr(symbol.ptr, "sZ") ||
		strstr(symbol.ptr, "sP"));
}

static uint32_t tree_size(struct parse *parse, const struct demangle_component *node, int depth);

static uint64_t children_size(struct parse *parse, const struct demangle_component *node, int depth)
{
	switch (node->type) {
	case DEMANGLE_COMPONENT_NAME:
	case DEMANGLE_COMPONENT_OPERATOR:
	case DEMANGLE_COMPONENT_BUILTIN_TYPE:
	case DEMANGLE_COMPONENT_FIXED_TYPE:
	case DEMANGLE_COMPONENT_SUB_STD:
	case DEMANGLE_COMPONENT_CHARACTER:
	case DEMANGLE_COMPONENT_NUMBER:
	case DEMANGLE_COMPONENT_TEMPLATE_PARAM:
	case DEMANGLE_COMPONENT_FUNCTION_PARAM:
	case DEMANGLE_COMPONENT_UNNAMED_TYPE:
		return 0;
	case DEMANGLE_COMPONENT_EXTENDED_OPERATOR:
		return tree_size(parse, node->u.s_extended_operator.name, depth);
	case DEMANGLE_COMPONENT_CTOR:
		return tree_size(parse, node->u.s_ctor.name, depth);
	case DEMANGLE_COMPONENT_DTOR:
		return tree_size(parse, node->u.s_dtor.name, depth);
	case DEMANGLE_COMPONENT_LAMBDA:
	case DEMANGLE_COMPONENT_DEFAULT_ARG:
		return tree_size(parse, node->u.s_unary_num.sub, depth);
	default:
		return (uint64_t)tree_size(parse, node->u.s_binary.left, depth) +
		       tree_size(parse, node->u.s_binary.right, depth);
	}
}

static uint32_t tree_size(struct parse *parse, const struct demangle_component *node, int depth)
{
	uintptr_t offset = (uintptr_t)node - (uintptr_t)parse->nodes;
	size_t index = offset / sizeof(*node);

	/* No child; or a kind of leaf that is not listed above, whose fields are not nodes. */
	if (index >= parse->node_count || offset % sizeof(*node) || depth > TREE_DEPTH_MAX)
		return 0;
	if (!parse->sizes[index]) {
		uint64_t size = 1 + children_size(parse, node, depth + 1);

		parse->sizes[index] = size < UINT32_MAX ? (uint32_t)size : UINT32_MAX;
	}
	return parse->sizes[index];
}

/* Before it prints a pack expansion, libiberty searches the whole pattern for the pack. */
static size_t pack_search_cost(struct str symbol, int options)
{
	const char *encoding = strstr(symbol.ptr, "_Z");
	void *nodes = NULL;
	const struct demangle_component *root =
		encoding ? cplus_demangle_v3_components(encoding, options, &nodes) : NULL;

	if (!root)
		return 0;

	struct parse parse = { nodes, 2 * strlen(encoding), NULL };
	parse.sizes = xcalloc(parse.node_count, sizeof(*parse.sizes));

	size_t cost = tree_size(&parse, root, 0);
	free(parse.sizes);
	free(nodes);
	return cost;
}

static bool demangle_as_it_is(struct str symbol, int options, struct answer *answer)
{
	if (may_backtrack_too_often(symbol))
		answer_refuse(answer);
	if (may_search_a_large_pack(symbol))
		answer_spend(answer, pack_search_cost(symbol, options));
	return cplus_demangle_v3_callback(symbol.ptr, options, answer_add, answer);
}

/* Leaves "f[friend]" of a tag, as newer releases of libiberty print it, and nothing of a qualifier.
 */
static void remove_marks(struct answer *answer)
{
	struct str kept = { answer->text, 0 };

	for (size_t at = 0; at < answer->len; at++) {
		if (answer->text[at] != CXX_MARK[0])
			answer->text[kept.len++] = answer->text[at];
		else if (!str_cut_suffix(&kept, STR("abi:")))
			str_cut_suffix(&kept, STR(" "));
	}
	answer->len = kept.len;
}

/* Adds the name to the answer, or nothing. */
static bool demangle_in_dialect(struct str symbol, enum cxx_dialect dialect, int options,
				struct answer *answer, bool *depends_on_dialect)
{
	/* Static, so that a name that is abandoned leaks nothing. */
	static struct cxx_rewrite rewrite;
	size_t start = answer->len;

	buf_deinit(&rewrite.symbol);
	rewrite = cxx_rewrite(symbol, dialect, answer->allowance);
	answer_spend(answer, rewrite.cost);
	*depends_on_dialect = rewrite.depends_on_dialect;
	if (!rewrite.is_valid ||
	    !cplus_demangle_v3_callback(buf_cstr(&rewrite.symbol), options, answer_add, answer))
		answer->len = start;
	return answer->len > start;
}

/* By the namespaces of libc++, and Clang's names for lambdas. */
static bool is_surely_from_clang(struct str symbol)
{
	return strstr(symbol.ptr, "St3__") || strstr(symbol.ptr, "St4__Cr") ||
	       strstr(symbol.ptr, "St6__ndk") || strstr(symbol.ptr, "$_");
}

/* A symbol that makes sense in both dialects gets only the parts of its name that are certain. */
static bool demangle_rewritten(struct str symbol, int options, struct answer *answer)
{
	bool depends_on_dialect;

	answer->len = 0;
	demangle_in_dialect(symbol, CXX_CLANG, options, answer, &depends_on_dialect);

	struct str clang = { answer->text, answer->len };
	if (depends_on_dialect && !is_surely_from_clang(symbol) &&
	    demangle_in_dialect(symbol, CXX_GCC, options, answer, &depends_on_dialect) &&
	    clang.len) {
		struct str gcc = { str_end(clang), answer->len - clang.len };

		answer->len = str_equal(clang, gcc) ? clang.len : 0;
		if (!answer->len)
			demangle_in_dialect(symbol, CXX_UNKNOWN, options, answer,
					    &depends_on_dialect);
	}
	remove_marks(answer);
	return answer->len > 0;
}

/* Whether the text starts with a length, an identifier that long, and template arguments. */
static bool is_template_next(const char *text)
{
	char *name;
	size_t len = is_digit(*text) ? strtoul(text, &name, 10) : 0;

	return len && strnlen(name, len) == len && name[len] == 'I';
}

/*
 * libiberty prints wrong types after three things that are common in libc++: an inheriting
 * constructor ("CI2"), a constructor template with an ABI tag ("C2B8ne190107I") and a built-in
 * trait ("u7__decayI").
 */
static bool may_be_misread(struct str symbol, bool params)
{
	/* A local name, "Z...E", includes the signature of its function. */
	bool shows_signature = params || strchr(symbol.ptr + strlen("_Z"), 'Z');

	for (const char *at = symbol.ptr; (at = strchr(at, 'C')); at++) {
		if (at[1] == 'I' && is_digit(at[2]) && is_surely_from_clang(symbol))
			return true;
		if (shows_signature && is_digit(at[1]) && at[2] == 'B' && is_template_next(at + 3))
			return true;
	}
	for (const char *at = symbol.ptr + 2; shows_signature && (at = strstr(at, "__")); at++) {
		const char *length = at;

		while (is_digit(length[-1]))
			length--;
		if (length[-1] == 'u' && is_template_next(length))
			return true;
	}
	return false;
}

bool demangle_cxx(struct str symbol, bool params, struct answer *answer)
{
	/* The "recursion" limit refuses any symbol over 1,024 bytes, and real ones are longer. */
	int options = DMGL_ANSI | DMGL_NO_RECURSE_LIMIT | (params ? DMGL_PARAMS : 0);

	if (may_be_misread(symbol, params))
		return demangle_rewritten(symbol, options, answer);
	return demangle_as_it_is(symbol, options, answer) ||
	       demangle_rewritten(symbol, options, answer);
}
