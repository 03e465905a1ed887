#include "lib/input/source_guard.h"

#include <strings.h>

/* Of programs, and of what compilers' line tables point back to. No shell script or settings. */
static const char extensions[] =
	"c h i cc cp cpp cxx c++ cppm ixx hh hp hpp hxx h++ ii tcc txx ipp tpp inl inc def m mm "
	"cu cuh cl hip ispc s sx asm nasm rs go zig d di nim v sv odin cr swift vala pas pp dpr "
	"ada adb ads f for ftn f77 f90 f95 f03 f08 cob cbl ml mli hs lhs hsc erl hrl ex exs "
	"java kt kts scala groovy clj cljc cs fs vb dart js mjs cjs jsx ts mts cts tsx vue svelte "
	"coffee wat py pyx pxd pxi rb erb php pl pm xs lua tcl r jl lisp el scm rkt "
	"icc moc ino cuf fpp f18 mojo sml pyw rake cljs luau "
	"y yy ypp l ll lpp lex mll mly gperf pgc rl re td";

static bool is_source_extension(struct str extension)
{
	for (struct str rest = str_from(extensions); rest.len;) {
		struct str known = str_split(&rest, ' ');

		if (known.len == extension.len &&
		    strncasecmp(known.ptr, extension.ptr, known.len) == 0)
			return true;
	}
	return false;
}

static bool is_named_as_source(struct str path)
{
	struct str name = str_basename(path);
	const char *dot = str_find_last_char(name, '.');

	/* C++'s own headers have no extension. */
	if (!dot)
		return str_find(path, STR("/include/")) != NULL;
	return name.ptr[0] != '.' && is_source_extension(str_between(dot + 1, str_end(name)));
}

/* In order of how much the user has said. */
enum relation {
	ELSEWHERE,
	UNDER,
	THE_SAME,
};

static enum relation relation_to(const char *place, struct str real_path)
{
	char *real_place = xrealpath(*place ? place : ".");
	enum relation relation = ELSEWHERE;

	if (real_place && str_cut_prefix(&real_path, str_from(real_place))) {
		if (!real_path.len)
			relation = THE_SAME;
		else if (real_path.ptr[0] == '/' || strcmp(real_place, "/") == 0)
			relation = UNDER;
	}
	free(real_place);
	return relation;
}

static enum relation closer(enum relation a, enum relation b)
{
	return a > b ? a : b;
}

static enum relation relation_to_search(const struct search *search, struct str real_path)
{
	enum relation relation = relation_to(".", real_path);

	vec_foreach (dir, &search->dirs)
		relation = closer(relation, relation_to(*dir, real_path));
	vec_foreach (map, &search->maps)
		relation = closer(relation, relation_to(strchr(*map, '=') + 1, real_path));
	return relation;
}

const char *source_guard_objection(const char *path, mode_t mode, const struct search *search)
{
	/* A link called a.c, or a path through "..", can lead anywhere. */
	char *real_path = xrealpath(path);
	const char *objection = NULL;

	if (!real_path)
		return "is withheld: its path cannot be followed";

	enum relation relation = relation_to_search(search, str_from(real_path));
	if (relation != THE_SAME && !is_named_as_source(str_from(real_path)))
		objection = "is withheld: it is not named like source code";
	else if (relation == ELSEWHERE && !(mode & S_IROTH))
		objection = "is withheld: it is private, and under no --source-dir";
	free(real_path);
	return objection;
}
