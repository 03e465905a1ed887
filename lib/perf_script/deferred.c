#include "lib/perf_script/deferred.h"

#include "lib/fold/words.h"

struct waiting_sample {
	struct open_sample open;
	frame_list frames;
};

struct deferred_chain {
	uint64_t cookie;
	int32_t tid;
	VEC(struct waiting_sample) waiting;
	/* A thread's last are kept: it can be sampled again before it leaves the kernel. */
	frame_list frames;
	bool has_frames;
};

static uint64_t cookie_of(struct str digits)
{
	uint64_t cookie;

	return str_hex_to_u64(digits, &cookie) ? cookie : 0;
}

uint64_t deferred_cookie_in_frame(struct str line)
{
	struct str address = take_word(&line).text;

	return str_starts_with(str_trim_left(line), STR("(cookie)")) ? cookie_of(address) : 0;
}

uint64_t deferred_cookie_in_header(struct str line)
{
	struct str opening = STR("DEFERRED CALLCHAIN [cookie: ");
	const char *start = str_find(line, opening);

	if (!start)
		return 0;
	line = str_between(start + opening.len, str_end(line));
	return cookie_of(str_split(&line, ']'));
}

static void chain_deinit(struct deferred_chain *chain)
{
	vec_foreach (sample, &chain->waiting)
		vec_deinit(&sample->frames);
	vec_deinit(&chain->waiting);
	vec_deinit(&chain->frames);
}

void deferred_deinit(struct deferred *deferred)
{
	vec_foreach (chain, &deferred->chains)
		chain_deinit(chain);
	vec_deinit(&deferred->chains);
	vec_deinit(&deferred->free_chains);
	intmap_deinit(&deferred->chain_of_cookie);
	intmap_deinit(&deferred->last_chain_of_tid);
}

static void append(frame_list *to, const frame_list *frames)
{
	vec_foreach (frame, frames)
		vec_push(to, *frame);
}

static int release(struct deferred *deferred, struct deferred_chain *chain,
		   const frame_list *user_frames)
{
	struct sink *sink = deferred->sink;
	int status = 0;

	vec_foreach (sample, &chain->waiting) {
		sink->open = sample->open;
		sink->frames.count = 0;
		append(&sink->frames, &sample->frames);
		append(&sink->frames, user_frames);
		vec_deinit(&sample->frames);
		if (status == 0)
			status = deferred->end_sample(deferred->context);
	}
	chain->waiting.count = 0;
	return status;
}

static struct deferred_chain *new_chain(struct deferred *deferred, uint64_t cookie, int32_t tid)
{
	uint32_t index = deferred->free_chains.count
				 ? deferred->free_chains.items[--deferred->free_chains.count]
				 : (uint32_t)deferred->chains.count;

	vec_extend(&deferred->chains, (size_t)index + 1);
	deferred->chains.items[index] = (struct deferred_chain){ .cookie = cookie, .tid = tid };
	intmap_put(&deferred->chain_of_cookie, cookie, index);
	return &deferred->chains.items[index];
}

int deferred_add_sample(struct deferred *deferred, uint64_t cookie, int32_t tid)
{
	uint32_t index = intmap_get(&deferred->chain_of_cookie, cookie);
	struct deferred_chain *chain = index == INTMAP_NONE ? new_chain(deferred, cookie, tid)
							    : &deferred->chains.items[index];
	struct waiting_sample sample = { .open = deferred->sink->open };

	append(&sample.frames, &deferred->sink->frames);
	vec_push(&chain->waiting, sample);
	return chain->has_frames ? release(deferred, chain, &chain->frames) : 0;
}

static void forget_last_chain(struct deferred *deferred, int32_t tid)
{
	uint32_t index = intmap_get(&deferred->last_chain_of_tid, (uint32_t)tid);

	if (index == INTMAP_NONE)
		return;
	intmap_remove(&deferred->chain_of_cookie, deferred->chains.items[index].cookie);
	chain_deinit(&deferred->chains.items[index]);
	vec_push(&deferred->free_chains, index);
}

int deferred_add_frames(struct deferred *deferred, uint64_t cookie)
{
	uint32_t index = intmap_get(&deferred->chain_of_cookie, cookie);

	if (index == INTMAP_NONE || deferred->chains.items[index].has_frames)
		return 0;

	struct deferred_chain *chain = &deferred->chains.items[index];
	forget_last_chain(deferred, chain->tid);
	intmap_put(&deferred->last_chain_of_tid, (uint32_t)chain->tid, index);
	append(&chain->frames, &deferred->sink->frames);
	chain->has_frames = true;
	return release(deferred, chain, &chain->frames);
}

int deferred_finish(struct deferred *deferred)
{
	frame_list stand_in = { 0 };
	int status = 0;

	append(&stand_in, &deferred->sink->frames);
	vec_foreach (chain, &deferred->chains) {
		if (status == 0)
			status = release(deferred, chain, &stand_in);
	}
	vec_deinit(&stand_in);
	return status;
}
