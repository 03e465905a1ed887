#include "lib/perf_script/inliner.h"

#include "lib/base/diag.h"
#include "lib/names/demangle/worker.h"
#include "lib/names/symbol.h"
#include "lib/perf_script/binary.h"
#include "lib/profile/profile.h"

#define NO_BINARY UINT32_MAX

/* The frames at a site, innermost first, as a range of inliner->found. */
struct expansion {
	bool is_known;
	uint32_t first, count;
};

/* A distinct line of the text. */
struct site {
	struct printed_frame printed;
	uint32_t binary;
	bool is_kernel;
	struct frame frame;
	struct expansion as_leaf, as_caller;
};

struct inliner {
	struct namer *namer;
	struct strtab paths, lines;
	VEC(struct binary *) binaries; /* for each path; NULL if it cannot be read */
	VEC(struct site) sites;        /* for each line */
	frame_list found, expanded;
	struct worker demangler;
	struct buf text;
};

struct inliner *inliner_create(struct namer *namer)
{
	if (!namer->settings->inlines)
		return NULL;

	struct inliner *inliner = xcalloc(1, sizeof(*inliner));
	inliner->namer = namer;
	inliner->demangler.demangle = demangle_any;
	return inliner;
}

void inliner_destroy(struct inliner *inliner)
{
	if (!inliner)
		return;
	worker_warn(&inliner->demangler);
	worker_deinit(&inliner->demangler);
	vec_foreach (binary, &inliner->binaries)
		binary_close(*binary);
	vec_deinit(&inliner->binaries);
	vec_deinit(&inliner->sites);
	vec_deinit(&inliner->found);
	vec_deinit(&inliner->expanded);
	strtab_deinit(&inliner->paths);
	strtab_deinit(&inliner->lines);
	buf_deinit(&inliner->text);
	free(inliner);
}

/* A frame with no symbol stays so: perf gives none where the file is not the one it recorded. */
static bool can_look_up(const struct raw_frame *raw, const struct frame *frame)
{
	return !(frame->flags & (FRAME_UNNAMED | FRAME_JIT | FRAME_INLINED)) &&
	       str_starts_with(raw->module, STR("/")) && !str_starts_with(raw->module, STR("//")) &&
	       !module_is_kernel(raw->module) && !str_ends_with(raw->symbol, STR("@plt"));
}

static uint32_t binary_id(struct inliner *inliner, struct str path)
{
	uint32_t id = strtab_intern(&inliner->paths, path);

	if (id == inliner->binaries.count)
		vec_push(&inliner->binaries, binary_open(strtab_get(&inliner->paths, id).ptr,
							 inliner->namer->settings->srcline));
	return inliner->binaries.items[id] ? id : NO_BINARY;
}

/* kept is a lasting copy of the line. */
static struct site make_site(struct inliner *inliner, const struct raw_frame *raw, struct str line,
			     struct str kept, const struct frame *frame)
{
	struct site site = { .binary = NO_BINARY, .frame = *frame };
	struct str address = raw->address;

	str_cut_prefix(&address, STR("0x"));
	if (!str_hex_to_u64(address, &site.printed.address))
		return site;
	site.is_kernel = site.printed.address >> 63 || str_starts_with(raw->module, STR("[kernel"));
	if (!can_look_up(raw, frame))
		return site;

	struct str rest = str_skip(kept, (size_t)(raw->symbol.ptr - line.ptr));
	site.printed.symbol = str_take(rest, raw->symbol.len);
	rest = str_skip(rest, raw->symbol.len);
	if (str_cut_prefix(&rest, STR("+0x")))
		site.printed.has_offset =
			str_hex_to_u64(str_take_while(&rest, is_hex), &site.printed.offset);
	site.binary = binary_id(inliner, raw->module);
	return site;
}

void inliner_note(struct inliner *inliner, const struct raw_frame *raw, struct str line,
		  struct frame *frame)
{
	if (frame->flags & FRAME_MARKER)
		return;

	uint32_t id = strtab_intern(&inliner->lines, line);
	if (id == inliner->sites.count)
		vec_push(&inliner->sites,
			 make_site(inliner, raw, line, strtab_get(&inliner->lines, id), frame));
	frame->site = id;
	frame->flags |= FRAME_NOTED;
}

static uint32_t position_of(struct inliner *inliner, const struct source_frame *source)
{
	if (!source->file)
		return 0;
	inliner->text.len = 0;
	buf_add(&inliner->text, str_basename(str_from(source->file)));
	buf_add_char(&inliner->text, ':');
	buf_add_u64(&inliner->text, source->line);
	return namer_position(inliner->namer, buf_str(&inliner->text));
}

static struct str demangled(struct inliner *inliner, struct str symbol)
{
	struct error err;
	struct str name;

	if (worker_ask(&inliner->demangler, symbol, &name, &err) < 0)
		diag_die("%s", err.text);
	return name.len ? name : symbol;
}

/* The name is mangled only if the text's names are. */
static void add_inlined(struct inliner *inliner, const struct site *site, struct str name)
{
	struct raw_frame raw = { .symbol = name, .inlined = true };

	if (!is_cxx_or_rust(site->printed.symbol) && is_cxx_or_rust(name))
		raw.symbol = demangled(inliner, name);
	namer_add_frames(inliner->namer, &raw, false, &inliner->found);
	vec_last(&inliner->found).module = site->frame.module;
	vec_last(&inliner->found).flags |= FRAME_HAS_MODULE;
}

/* It is empty if the frame could not be found. */
static const struct expansion *expansion_of(struct inliner *inliner, struct site *site,
					    bool is_caller)
{
	struct expansion *expansion = is_caller ? &site->as_caller : &site->as_leaf;

	if (expansion->is_known || site->binary == NO_BINARY)
		return expansion;

	const struct source_frames *found =
		binary_lookup(inliner->binaries.items[site->binary], &site->printed, is_caller);
	expansion->is_known = true;
	expansion->first = (uint32_t)inliner->found.count;
	for (size_t i = 0; found && i < found->frames.count; i++) {
		if (i + 1 < found->frames.count)
			add_inlined(inliner, site, found->frames.items[i].name);
		else
			vec_push(&inliner->found, site->frame);
		vec_last(&inliner->found).position = position_of(inliner, &found->frames.items[i]);
	}
	expansion->count = (uint32_t)inliner->found.count - expansion->first;
	return expansion;
}

static struct site *site_of(const struct inliner *inliner, const struct frame *frame)
{
	return &inliner->sites.items[frame->site];
}

/* Copies a frame as it was before it was noted. */
static void keep_frame(struct inliner *inliner, struct frame frame)
{
	if (frame.flags & FRAME_NOTED)
		frame.site = site_of(inliner, &frame)->frame.site;
	frame.flags &= ~FRAME_NOTED;
	vec_push(&inliner->expanded, frame);
}

static bool any_is_inlined(const struct frame *frames, size_t count)
{
	for (size_t i = 0; i < count; i++) {
		if (frames[i].flags & FRAME_INLINED)
			return true;
	}
	return false;
}

/* The frames of one address are inlined calls, or a recursion. */
static size_t run_length(const struct inliner *inliner, const struct frame *frames, size_t count)
{
	size_t len = 1;

	while (len < count && (frames[len].flags & FRAME_NOTED) &&
	       site_of(inliner, &frames[len])->printed.address ==
		       site_of(inliner, frames)->printed.address)
		len++;
	return len;
}

/* Frames that the input has expanded already can only lack their positions. */
static void keep_run(struct inliner *inliner, const struct frame *run, size_t len,
		     const struct expansion *expansion)
{
	for (size_t i = 0; i < len; i++) {
		keep_frame(inliner, run[i]);
		if (!run[i].position && expansion->count && len % expansion->count == 0)
			vec_last(&inliner->expanded).position =
				inliner->found.items[expansion->first + i % expansion->count]
					.position;
	}
}

static void expand_run(struct inliner *inliner, const struct frame *run, size_t len, bool is_caller,
		       bool sample_has_inlined)
{
	const struct expansion *expansion =
		expansion_of(inliner, site_of(inliner, &run[len - 1]), is_caller);

	/* perf can print an inlined function under its holder's name, with no "(inlined)". */
	if (any_is_inlined(run, len) ||
	    (len == expansion->count && (sample_has_inlined || !is_caller))) {
		keep_run(inliner, run, len, expansion);
		return;
	}
	/* The sink refuses a stack that is too deep, and needs no more of it for that. */
	for (size_t i = 0; i < len && inliner->expanded.count <= STACK_FRAMES_MAX; i++) {
		expansion = expansion_of(inliner, site_of(inliner, &run[i]), is_caller || i > 0);
		if (expansion->count <= 1)
			keep_run(inliner, &run[i], 1, expansion);
		for (size_t j = 0; expansion->count > 1 && j < expansion->count; j++)
			vec_push(&inliner->expanded, inliner->found.items[expansion->first + j]);
	}
}

void inliner_expand(struct inliner *inliner, frame_list *frames)
{
	bool has_inlined = any_is_inlined(frames->items, frames->count), is_caller = false;

	inliner->expanded.count = 0;
	for (size_t i = 0, len; i < frames->count; i += len) {
		const struct frame *run = &frames->items[i];

		len = 1;
		if (!(run->flags & FRAME_NOTED)) {
			keep_frame(inliner, *run);
			is_caller |= !(run->flags & FRAME_MARKER);
			continue;
		}
		len = run_length(inliner, run, frames->count - i);
		expand_run(inliner, run, len, is_caller, has_inlined);
		/* Below the kernel's frames is the very instruction that was interrupted. */
		is_caller = !site_of(inliner, run)->is_kernel;
	}

	frame_list spare = *frames;
	*frames = inliner->expanded;
	inliner->expanded = spare;
}
