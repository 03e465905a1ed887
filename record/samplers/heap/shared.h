/*
 * The memory that prec shares with the library that it preloads: a header, and then a ring for each
 * process. What a process has put in its ring outlasts it, even after SIGKILL.
 */
#pragma once

#include <limits.h>
#include <linux/futex.h>
#include <pthread.h>
#include <stdatomic.h>
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>
#include <sys/syscall.h>
#include <unistd.h>

/* Its value is "/proc/PID/fd/N NAME": the memory, and what that link must lead to. */
#define HEAP_VARIABLE "PFLAME_HEAP"

#define HEAP_PROCESSES_MAX 4096
#define HEAP_EXECS_MAX 64
#define HEAP_RULES_MAX (1 << 17)
#define HEAP_NAME_SIZE 16
#define HEAP_RING_SIZE ((uint32_t)4 << 20)
#define HEAP_PAYLOAD_MAX ((size_t)32 << 10)
/* How much is copied of a stack whose top is unknown, and of one whose top is known. */
#define HEAP_WINDOW_SIZE ((size_t)64 << 10)
#define HEAP_STACK_MAX ((size_t)64 << 20)

/* None is 0, so that memory which was cleared or never written is not taken for records. */
enum heap_record_kind {
	HEAP_START = 1,  /* the first in a ring. The process waits until prec has read it. */
	HEAP_MAPS,       /* a library was loaded or unloaded. It waits too. */
	HEAP_LEAVE,      /* it is about to exit or exec. It waits too. */
	HEAP_STACK_PART, /* the start of the next allocation's stack, if that is long */
	HEAP_ALLOCATE,
	HEAP_FREE,
	HEAP_RESIZE,        /* a free, unless the next kind follows */
	HEAP_RESIZE_FAILED, /* realloc() has left the block as it was */
};

/* A payload follows, and then padding to a multiple of 8 bytes. */
struct heap_record {
	uint32_t kind, payload_len;
	uint64_t time_ns;
	uint64_t addr; /* of the block; for HEAP_START, the parent's pid if it was forked, or 0 */
};

/* Whether __builtin_frame_address() points to the caller's frame pointer. */
#if defined(__x86_64__) || defined(__i386__) || defined(__aarch64__)
#define HEAP_KNOWS_FP true
#else
#define HEAP_KNOWS_FP false
#endif

/* A frame that has made a call. */
struct heap_frame {
	uintptr_t pc, sp;
	uintptr_t fp; /* 0 if unknown */
};

/* The payload of HEAP_ALLOCATE, before the rest of the stack. */
struct heap_allocation {
	uint64_t size;
	uint32_t interval;  /* that it was sampled at */
	uint32_t stack_len; /* with the parts before it */
	uint32_t space;
	enum {
		HEAP_STACK_WALKED, /* return addresses, leaf first */
		HEAP_STACK_WHOLE,  /* a heap_frame, and a copy of the stack from there to its top */
		HEAP_STACK_WINDOW, /* the same, of a stack whose top is unknown */
	} form;
	char thread_name[HEAP_NAME_SIZE];
};

/* A rule of prec's unwinder that is simple enough for the library to apply. */
struct heap_step {
	enum {
		HEAP_STEP_NONE,
		HEAP_STEP_SP, /* the CFA is at an offset from that register */
		HEAP_STEP_FP,
		HEAP_STEP_ROOT,
	} kind;
	uint32_t cfa_offset;
	uint32_t pc_depth, fp_depth; /* below the CFA; the latter is 0 if it is not saved */
};

struct heap_rule {
	_Atomic uintptr_t pc; /* a return address; 0 in a free slot */
	uint32_t space;       /* one process's code, until it unloads some */
	struct heap_step step;
};

/* A program that a process has asked to run, and that has not yet claimed a ring. */
struct heap_exec {
	_Atomic uint32_t pid;
	char name[60];
};

struct heap_header {
	pthread_mutex_t prec_lock; /* robust, and held for as long as prec lives */
	uint64_t pid_namespace;
	uint32_t interval; /* 0 to adapt it */
	_Atomic uint32_t is_closed;
	_Atomic uint32_t wakeups; /* a futex */
	_Atomic uint32_t space_count;
	struct heap_exec execs[HEAP_EXECS_MAX];
	_Atomic uint32_t owners[HEAP_PROCESSES_MAX]; /* each ring's pid, or 0 */
	_Atomic uint32_t ring_count;                 /* that have ever had one */

	/* A hash table that only prec writes. It adds rules, and now and then rebuilds it. */
	_Atomic uint32_t rules_version; /* odd while it is being rebuilt */
	_Atomic uint32_t rules_mask;
	struct heap_rule rules[HEAP_RULES_MAX];
};

struct heap_ring {
	_Alignas(128) _Atomic uint32_t head;
	_Alignas(128) _Atomic uint32_t tail; /* a futex */
	_Atomic uint32_t peak_kib;           /* as prec has estimated it so far */
	/* A record never wraps: the last runs on past the ring's end. */
	_Alignas(128) char bytes[HEAP_RING_SIZE + HEAP_PAYLOAD_MAX + 256];
};

/* Mappings start at multiples of the largest page size. */
#define WHOLE_PAGES(size) (((uint64_t)(size) + 65535) / 65536 * 65536)

static inline uint64_t heap_ring_offset(uint32_t index)
{
	return WHOLE_PAGES(sizeof(struct heap_header)) +
	       index * WHOLE_PAGES(sizeof(struct heap_ring));
}

static inline uint32_t heap_record_len(size_t payload_len)
{
	return (uint32_t)(sizeof(struct heap_record) + payload_len + 7) & ~7U;
}

static inline void *pointer_to(uintptr_t addr)
{
	return (void *)addr; /* NOLINT(performance-no-int-to-ptr): a register's value */
}

static inline void futex_wake_all(_Atomic uint32_t *word)
{
	syscall(SYS_futex, word, FUTEX_WAKE, INT_MAX, NULL, NULL, 0);
}

/* The slot that has the rule, or the free one where it belongs. */
static inline struct heap_rule *heap_rule_slot(struct heap_header *header, uint32_t mask,
					       uint32_t space, uintptr_t pc)
{
	uint32_t at = (uint32_t)((pc + space) * UINT64_C(0x9e3779b97f4a7c15) >> 40);

	for (uint32_t left = mask;; at++) {
		struct heap_rule *rule = &header->rules[at & mask];
		uintptr_t found = atomic_load_explicit(&rule->pc, memory_order_acquire);

		if ((found == pc && rule->space == space) || !found || !left--)
			return rule;
	}
}

/*
 * Moves a frame to its caller. The stack up to the address `top` can be read at that distance from
 * its own addresses. False if the step leads outside it.
 */
static inline bool heap_step_apply(struct heap_step step, struct heap_frame *frame, uintptr_t top,
				   uintptr_t distance)
{
	uintptr_t cfa = (step.kind == HEAP_STEP_FP ? frame->fp : frame->sp) + step.cfa_offset;
	uintptr_t size = cfa - frame->sp;

	if (size > top - frame->sp || step.pc_depth > size || step.fp_depth > size)
		return false;
	__builtin_memcpy(&frame->pc, pointer_to(cfa - step.pc_depth + distance), sizeof(frame->pc));
	if (step.fp_depth)
		__builtin_memcpy(&frame->fp, pointer_to(cfa - step.fp_depth + distance),
				 sizeof(frame->fp));
	frame->sp = cfa;
	return true;
}
