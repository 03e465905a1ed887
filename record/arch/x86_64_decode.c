#include "record/arch/x86_64_decode.h"

#include "lib/base/cursor.h"

#define LEN_MAX 15
#define OPERAND_SIZE_PREFIX 0x66
#define ADDRESS_SIZE_PREFIX 0x67
#define REX_B 1
#define REX_X 2
#define REX_R 4
#define REX_W 8

/*
 * What follows each opcode, 16 to a group:
 *   . nothing          m ModRM               p it is a prefix     x it is invalid
 *   b 1 byte           B ModRM and that      w 2 bytes            e 3 bytes       d 4 bytes
 *   z 2 or 4 bytes     Z ModRM and that      v 2, 4 or 8 bytes    o an address
 *   t, T as B and Z for "test", else as m
 */
static const char one_byte_forms[] =
	"mmmmbzxxmmmmbzxxmmmmbzxxmmmmbzxxmmmmbzpxmmmmbzpxmmmmbzpxmmmmbzpx"
	"pppppppppppppppp................xxxmppppzZbB....bbbbbbbbbbbbbbbb"
	"BZxBmmmmmmmmmmmm..........x.....oooo....bz......bbbbbbbbvvvvvvvv"
	"BBw.xxBZe.w..bx.mmmmxxx.mmmmmmmmbbbbbbbbddxb....p.pp..tT......mm";
static const char two_byte_forms[] =
	"mmmmx.....x.xm.Bmmmmmmmmmmmmmmmmmmmmxxxxmmmmmmmm......x.xxxxxxxx"
	"mmmmmmmmmmmmmmmmmmmmmmmmmmmmmmmmmmmmmmmmmmmmmmmmBBBBmmm.mmxxmmmm"
	"ddddddddddddddddmmmmmmmmmmmmmmmm...mBmxx...mBmmmmmmmmmmmmmBmmmmm"
	"mmBmBBBm........mmmmmmmmmmmmmmmmmmmmmmmmmmmmmmmmmmmmmmmmmmmmmmmm";

struct decoder {
	struct cursor cur;
	uint8_t rex;
	bool is_16_bit, has_short_address;
};

static int64_t next_signed(struct decoder *decoder, unsigned len)
{
	uint64_t value = 0, sign = len ? UINT64_C(1) << (8 * len - 1) : 0;

	for (unsigned i = 0; i < len; i++)
		value |= (uint64_t)cursor_u8(&decoder->cur) << 8 * i;
	return (int64_t)((value ^ sign) - sign);
}

static uint8_t skip_prefixes(struct decoder *decoder)
{
	uint8_t byte;

	while (one_byte_forms[byte = cursor_u8(&decoder->cur)] == 'p') {
		decoder->rex = byte >> 4 == 4 ? byte : 0;
		decoder->is_16_bit |= byte == OPERAND_SIZE_PREFIX;
		decoder->has_short_address |= byte == ADDRESS_SIZE_PREFIX;
	}
	return byte;
}

static char form_in_map(struct decoder *decoder, unsigned map)
{
	uint8_t opcode = cursor_u8(&decoder->cur);

	if (map == 1)
		return two_byte_forms[opcode];
	return map == 3 ? 'B' : 'm';
}

/* The prefixes of AVX, and of AVX-512, hold the number of an opcode map. */
static char read_vector_opcode(struct decoder *decoder, uint8_t prefix)
{
	uint8_t first = cursor_u8(&decoder->cur);

	if (prefix == 0xc5)
		return form_in_map(decoder, 1);
	cursor_bytes(&decoder->cur, prefix == 0x62 ? 2 : 1);
	return form_in_map(decoder, first & 7);
}

/* Returns its form. */
static char read_opcode(struct decoder *decoder, struct x86_instruction *ret)
{
	uint8_t byte = skip_prefixes(decoder);

	ret->opcode = X86_OTHER;
	if (byte == 0xc4 || byte == 0xc5 || byte == 0x62)
		return read_vector_opcode(decoder, byte);
	if (byte != 0x0f) {
		ret->opcode = byte;
		ret->opcode_reg = (byte & 7) | (decoder->rex & REX_B ? 8 : 0);
		return one_byte_forms[byte];
	}
	byte = cursor_u8(&decoder->cur);
	if (byte == 0x38 || byte == 0x3a)
		return form_in_map(decoder, byte == 0x38 ? 2 : 3);
	ret->opcode = X86_TWO_BYTE | byte;
	return two_byte_forms[byte];
}

static void read_operands(struct decoder *decoder, struct x86_instruction *ret)
{
	uint8_t byte = cursor_u8(&decoder->cur), mode = byte >> 6, low = byte & 7;
	uint8_t high = decoder->rex & REX_B ? 8 : 0;
	bool has_index = false;

	ret->reg = (byte >> 3 & 7) | (decoder->rex & REX_R ? 8 : 0);
	if (mode == 3) {
		ret->rm = low | high;
		return;
	}
	if (low == X86_RSP) {
		byte = cursor_u8(&decoder->cur);
		has_index = (byte >> 3 & 7) != X86_RSP || (decoder->rex & REX_X);
		low = byte & 7;
	}

	bool has_no_base = mode == 0 && low == X86_RBP;
	if (!has_index && !has_no_base)
		ret->base = low | high;
	ret->displacement = next_signed(decoder, mode == 2 || has_no_base ? 4 : mode);
}

static unsigned immediate_len(const struct decoder *decoder, char form, uint8_t operation)
{
	bool is_wide = decoder->rex & REX_W, is_test = (operation & 7) < 2;
	unsigned word = decoder->is_16_bit && !is_wide ? 2 : 4;

	switch (form) {
	case 'b':
	case 'B':
		return 1;
	case 'w':
		return 2;
	case 'e':
		return 3;
	case 'd':
		return 4;
	case 'z':
	case 'Z':
		return word;
	case 'v':
		return is_wide ? 8 : word;
	case 'o':
		return decoder->has_short_address ? 4 : 8;
	case 't':
		return is_test;
	case 'T':
		return is_test ? word : 0;
	default:
		return 0;
	}
}

bool x86_decode(struct str code, struct x86_instruction *ret)
{
	struct str window = str_take(code, code.len < LEN_MAX ? code.len : LEN_MAX);
	struct decoder decoder = { .cur.rest = window };

	*ret = (struct x86_instruction){
		.opcode_reg = X86_NO_REG, .reg = X86_NO_REG, .rm = X86_NO_REG, .base = X86_NO_REG
	};

	char form = read_opcode(&decoder, ret);
	if (strchr("mBZtT", form))
		read_operands(&decoder, ret);
	ret->immediate = next_signed(&decoder, immediate_len(&decoder, form, ret->reg));
	ret->len = (uint8_t)(window.len - decoder.cur.rest.len);
	return form != 'x' && !decoder.cur.failed;
}
