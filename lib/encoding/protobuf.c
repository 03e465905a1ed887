#include "lib/encoding/protobuf.h"

#define TYPE_BITS 3

uint64_t proto_varint(struct cursor *cur)
{
	uint64_t value = 0;

	for (unsigned shift = 0; shift < 64; shift += 7) {
		struct str next = cursor_bytes(cur, 1);

		if (cur->failed || (shift == 63 && (uint8_t)*next.ptr > 1))
			break;
		value |= (uint64_t)(*next.ptr & 0x7f) << shift;
		if (!(*next.ptr & 0x80))
			return value;
	}
	cur->failed = true;
	return 0;
}

bool proto_next(struct cursor *cur, struct proto_field *field)
{
	if (cur->failed || !cur->rest.len)
		return false;

	uint64_t tag = proto_varint(cur);
	const char *start = cur->rest.ptr;

	*field = (struct proto_field){ tag >> TYPE_BITS, tag & ((1 << TYPE_BITS) - 1), 0, STR("") };
	switch (field->type) {
	case WIRE_VARINT:
		field->value = proto_varint(cur);
		field->bytes = str_between(start, cur->rest.ptr);
		break;
	case WIRE_FIXED64:
		field->bytes = cursor_bytes(cur, sizeof(uint64_t));
		break;
	case WIRE_BYTES:
		field->bytes = cursor_bytes(cur, proto_varint(cur));
		break;
	case WIRE_FIXED32:
		field->bytes = cursor_bytes(cur, sizeof(uint32_t));
		break;
	default:
		cur->failed = true;
	}
	cur->failed |= !field->number;
	return !cur->failed;
}

void proto_add_number(struct buf *buf, unsigned field, uint64_t value)
{
	if (!value)
		return;
	proto_add_varint(buf, field << TYPE_BITS | WIRE_VARINT);
	proto_add_varint(buf, value);
}

void proto_add_bytes(struct buf *buf, unsigned field, struct str bytes)
{
	proto_add_varint(buf, field << TYPE_BITS | WIRE_BYTES);
	proto_add_varint(buf, bytes.len);
	buf_add(buf, bytes);
}
