/*
 * Each self weight starts as one piece, which climbs from callee to caller until it reaches a root.
 * All the pieces at a function are shared out together, so that rounding evens out and each arc
 * gets its due. If that makes too many stacks, it is done again with a coarser grain.
 */
#include "lib/analysis/arcs.h"

#include "lib/analysis/arcs_graph.h"
#include "lib/profile/profile.h"

#define NO_LINK UINT32_MAX
/* Leaves room for the comm and the markers. */
#define DEPTH_MAX (STACK_FRAMES_MAX - 16)

/* A frame, in a list that runs toward the leaf. */
struct link {
	uint32_t function, inner;
};

struct piece {
	uint64_t weight;
	uint32_t link, depth;
};

typedef VEC(struct piece) piece_list;

/* One caller of the function whose pieces are being shared out. */
struct claim {
	uint32_t caller;
	uint64_t due, unmet;
	uint64_t share; /* of the piece at hand */
};

struct estimate {
	const struct arcs *arcs;
	struct arcs_graph graph;
	uint64_t grain; /* a weight is not split to give a caller less than this */
	uint32_t depth_max;
	size_t leaf_count;

	VEC(struct link) links;
	piece_list *waiting; /* at each function */
	piece_list rooted, truncated;
	uint64_t stack_count, frame_count;

	uint64_t weight_at_hand; /* of all the function's pieces */
	VEC(struct claim) claims;
	VEC(uint32_t) neediest; /* a heap of the claims, by what is unmet */
	VEC(uint32_t) sharers;  /* the claims that have a share */
};

void arcs_deinit(struct arcs *arcs)
{
	vec_deinit(&arcs->self);
	vec_deinit(&arcs->list);
	*arcs = (struct arcs){ 0 };
}

void arcs_add_self(struct arcs *arcs, uint32_t function, uint64_t weight)
{
	vec_extend(&arcs->self, (size_t)function + 1);
	arcs->self.items[function] += weight;
	arcs->overflowed |= __builtin_add_overflow(arcs->total, weight, &arcs->total);
}

void arcs_add(struct arcs *arcs, uint32_t caller, uint32_t callee, uint64_t weight)
{
	if (caller == callee || !weight)
		return;
	arcs_add_self(arcs, caller > callee ? caller : callee, 0);
	vec_push(&arcs->list, (struct arc){ caller, callee, weight });
}

/* weight * part / whole, rounded down, for part <= whole. 32-bit CPUs have no wider integer. */
static uint64_t share_of(uint64_t weight, uint64_t part, uint64_t whole)
{
	uint64_t product, quotient = 0, rest = 0;

	if (part == whole || !whole)
		return weight;
	if (!__builtin_mul_overflow(weight, part, &product))
		return product / whole;
	for (int bit = 63; bit >= 0; bit--) {
		bool carry = rest >= whole - rest;

		quotient = 2 * quotient + carry;
		rest = carry ? rest - (whole - rest) : 2 * rest;
		if (weight >> bit & 1) {
			carry = rest >= whole - part;
			quotient += carry;
			rest = carry ? rest - (whole - part) : rest + part;
		}
	}
	return quotient;
}

static bool is_needier(const struct estimate *est, uint32_t a, uint32_t b)
{
	uint64_t unmet_a = est->claims.items[a].unmet, unmet_b = est->claims.items[b].unmet;

	return unmet_a != unmet_b ? unmet_a > unmet_b : a < b;
}

static void sift_down(struct estimate *est, size_t at)
{
	uint32_t *heap = est->neediest.items, claim = heap[at];

	for (size_t child; (child = 2 * at + 1) < est->neediest.count; at = child) {
		if (child + 1 < est->neediest.count &&
		    is_needier(est, heap[child + 1], heap[child]))
			child++;
		if (!is_needier(est, heap[child], claim))
			break;
		heap[at] = heap[child];
	}
	heap[at] = claim;
}

/* Divides the weight at hand among the function's callers, rounding in favour of heavy arcs. */
static void list_claims(struct estimate *est, uint32_t function)
{
	const struct arc *first = &est->graph.list.items[est->graph.first[function]];
	const struct arc *end = &est->graph.list.items[est->graph.first[function + 1]];
	uint64_t weight = est->weight_at_hand, arcs_weight = 0;

	for (const struct arc *arc = first; arc < end; arc++)
		arcs_weight += arc->weight;
	est->claims.count = 0;
	for (const struct arc *arc = first; weight; arc++) {
		uint64_t due = weight - share_of(weight, arcs_weight - arc->weight, arcs_weight);

		vec_push(&est->claims, (struct claim){ arc->caller, due, due, 0 });
		weight -= due;
		arcs_weight -= arc->weight;
	}
}

/* A claim's part of a piece, or 0 if that is too light; then so are those of the later claims. */
static uint64_t fair_share(const struct estimate *est, const struct piece *piece, size_t claim)
{
	if (claim == est->claims.count || piece->weight < est->grain)
		return 0;

	uint64_t share = share_of(piece->weight, est->claims.items[claim].due, est->weight_at_hand);
	return share >= est->grain ? share : 0;
}

/* Works out what each claim will lack once it has its fair shares. */
static void rank_claims(struct estimate *est, const piece_list *pieces)
{
	vec_foreach (piece, pieces) {
		uint64_t share;

		for (size_t i = 0; (share = fair_share(est, piece, i)); i++)
			est->claims.items[i].unmet -= share;
	}
	est->neediest.count = 0;
	for (uint32_t i = 0; i < est->claims.count; i++)
		vec_push(&est->neediest, i);
	for (size_t i = est->neediest.count / 2; i--;)
		sift_down(est, i);
}

static void grant(struct estimate *est, uint32_t claim, uint64_t weight)
{
	if (!est->claims.items[claim].share)
		vec_push(&est->sharers, claim);
	est->claims.items[claim].share += weight;
}

static void divide_piece(struct estimate *est, const struct piece *piece)
{
	uint64_t rest = piece->weight, share;

	est->sharers.count = 0;
	for (uint32_t i = 0; (share = fair_share(est, piece, i)); i++) {
		grant(est, i, share);
		rest -= share;
	}
	/* A crumb is not worth a stack of its own. */
	if (est->sharers.count && rest < est->grain / 8) {
		grant(est, 0, rest);
		return;
	}
	while (rest) {
		struct claim *claim = &est->claims.items[est->neediest.items[0]];
		bool splits = claim->unmet >= est->grain && claim->unmet < rest &&
			      rest - claim->unmet >= est->grain;

		share = splits ? claim->unmet : rest;
		grant(est, est->neediest.items[0], share);
		claim->unmet -= share < claim->unmet ? share : claim->unmet;
		rest -= share;
		sift_down(est, 0);
	}
}

/* Puts the function outside the piece's frames, and leaves the piece waiting there. */
static void climb_to(struct estimate *est, uint32_t function, struct piece piece)
{
	vec_push(&est->links, (struct link){ function, piece.link });
	piece.link = (uint32_t)est->links.count - 1;
	piece.depth++;
	est->frame_count++;
	vec_push(&est->waiting[function], piece);
}

static void pass_shares_on(struct estimate *est, struct piece piece)
{
	uint64_t truncated_weight = 0, stacks = 0;

	vec_foreach (index, &est->sharers) {
		struct claim *claim = &est->claims.items[*index];

		piece.weight = claim->share;
		claim->share = 0;
		if (claim->caller != ARCS_ROOT && piece.depth == est->depth_max) {
			truncated_weight += piece.weight;
			continue;
		}
		if (claim->caller == ARCS_ROOT)
			vec_push(&est->rooted, piece);
		else
			climb_to(est, claim->caller, piece);
		stacks++;
	}
	if (truncated_weight) {
		piece.weight = truncated_weight;
		vec_push(&est->truncated, piece);
		stacks++;
	}
	est->stack_count += stacks - 1;
	est->frame_count += (stacks - 1) * piece.depth;
}

static bool has_too_many_stacks(const struct estimate *est)
{
	return est->stack_count > est->leaf_count + ARCS_EXTRA_STACKS_MAX;
}

static bool is_within_limits(const struct estimate *est)
{
	return !has_too_many_stacks(est) &&
	       (est->depth_max < DEPTH_MAX || est->frame_count <= ARCS_FRAMES_MAX);
}

static void share_out(struct estimate *est, uint32_t function)
{
	piece_list *pieces = &est->waiting[function];
	uint64_t self = est->arcs->self.items[function];

	if (self)
		climb_to(est, function, (struct piece){ .weight = self, .link = NO_LINK });
	est->weight_at_hand = 0;
	vec_foreach (piece, pieces)
		est->weight_at_hand += piece->weight;
	list_claims(est, function);
	rank_claims(est, pieces);
	for (size_t i = 0; i < pieces->count && is_within_limits(est); i++) {
		divide_piece(est, &pieces->items[i]);
		pass_shares_on(est, pieces->items[i]);
	}
}

/* Whether the stacks fit the limits at the present grain and depth. */
static bool attempt(struct estimate *est)
{
	est->links.count = est->rooted.count = est->truncated.count = 0;
	est->stack_count = est->leaf_count;
	est->frame_count = 0;
	for (uint32_t i = 0; i < est->graph.function_count; i++) {
		uint32_t function = est->graph.order[i];

		if (is_within_limits(est))
			share_out(est, function);
		vec_deinit(&est->waiting[function]);
	}
	return is_within_limits(est);
}

/* This ends: nothing is split once the grain is above half of the total. */
static void coarsen(struct estimate *est)
{
	if (!has_too_many_stacks(est)) {
		size_t depth = ARCS_FRAMES_MAX / (est->leaf_count + ARCS_EXTRA_STACKS_MAX);

		est->depth_max = depth > ARCS_CUT_DEPTH_MIN ? (uint32_t)depth : ARCS_CUT_DEPTH_MIN;
	} else if (est->grain < est->arcs->total >> 24) {
		est->grain = est->arcs->total >> 24;
	} else if (__builtin_mul_overflow(est->grain, 4, &est->grain)) {
		est->grain = UINT64_MAX;
	}
}

static int visit_pieces(const struct estimate *est, bool truncated, arc_stack_visitor *visit,
			void *context, struct error *err)
{
	const piece_list *pieces = truncated ? &est->truncated : &est->rooted;
	VEC(uint32_t) functions = { 0 };
	int status = 0;

	for (size_t i = 0; i < pieces->count && status >= 0; i++) {
		const struct piece *piece = &pieces->items[i];

		functions.count = 0;
		for (uint32_t at = piece->link; at != NO_LINK; at = est->links.items[at].inner)
			vec_push(&functions, est->links.items[at].function);

		struct arc_stack stack = { functions.items, piece->depth, piece->weight,
					   truncated };
		status = visit(context, &stack, err);
	}
	vec_deinit(&functions);
	return status < 0 ? -1 : 0;
}

static void estimate_init(struct estimate *est, const struct arcs *arcs, enum arc_weights kind)
{
	*est = (struct estimate){
		.arcs = arcs,
		.grain = 1,
		.depth_max = DEPTH_MAX,
		.waiting = xcalloc(arcs->self.count, sizeof(*est->waiting)),
	};
	arcs_graph_init(&est->graph, arcs, kind);
	vec_foreach (self, &arcs->self)
		est->leaf_count += *self != 0;
}

static void estimate_deinit(struct estimate *est)
{
	arcs_graph_deinit(&est->graph);
	free(est->waiting);
	vec_deinit(&est->links);
	vec_deinit(&est->rooted);
	vec_deinit(&est->truncated);
	vec_deinit(&est->claims);
	vec_deinit(&est->neediest);
	vec_deinit(&est->sharers);
}

int arcs_build_stacks(const struct arcs *arcs, enum arc_weights kind, arc_stack_visitor *visit,
		      void *context, struct error *err)
{
	struct estimate est;

	if (arcs->overflowed)
		return error_set(err, WEIGHT_OVERFLOW_TEXT);
	if (!arcs->total)
		return 0;
	estimate_init(&est, arcs, kind);
	while (!attempt(&est))
		coarsen(&est);

	int status = visit_pieces(&est, false, visit, context, err);
	if (status == 0)
		status = visit_pieces(&est, true, visit, context, err);
	estimate_deinit(&est);
	return status;
}
