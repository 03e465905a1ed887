/* The wire format of protocol buffers: a message is a run of numbered fields. */
#pragma once

#include "lib/base/buf.h"
#include "lib/base/cursor.h"

#define VARINT_LEN_MAX 10

enum wire_type {
	WIRE_VARINT = 0,
	WIRE_FIXED64 = 1,
	WIRE_BYTES = 2, /* a string, a message, or packed numbers */
	WIRE_FIXED32 = 5,
};

struct proto_field {
	uint64_t number;
	enum wire_type type;
	uint64_t value;   /* 0 unless it is a varint */
	struct str bytes; /* what follows the tag and any length */
};

uint64_t proto_varint(struct cursor *cur);

/* Takes the next field. False at the end, or if the field is damaged, which sets cur->failed. */
bool proto_next(struct cursor *cur, struct proto_field *field);

static inline void proto_add_varint(struct buf *buf, uint64_t value)
{
	char *to = buf_reserve(buf, VARINT_LEN_MAX);

	for (; value >= 0x80; value >>= 7)
		*to++ = (char)(value | 0x80);
	*to++ = (char)value;
	buf->len = to - buf->data;
}

/* Adds nothing for 0, which is what an absent field means. */
void proto_add_number(struct buf *buf, unsigned field, uint64_t value);

void proto_add_bytes(struct buf *buf, unsigned field, struct str bytes);
