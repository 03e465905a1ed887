/*
 * A function whose DWARF is spread over files, for x86-64. It has one inlined call, named:
 *   plainly              by the string NAME in the file that LINK leads to;
 *   with -DBY_REFERENCE  by an entry in that file, and so by the string in the file after it;
 *   with -DSKELETON      in the file DWO, which is built with -DSPLIT.
 * With -DLOOPING, each of many nested blocks gives its first child as its sibling.
 * LINK's file has the build id 0x01020304.
 */
#ifdef SPLIT
#define DEBUG(name) .section .debug_##name.dwo
#define START 0x10000
#else
#define DEBUG(name) .section .debug_##name
#define START work
#endif

	.text
	.globl work
	.type work, @function
work:	.fill 16, 1, 0x90
	.size work, 16

	DEBUG(abbrev)
	/* Code, tag, children, and then pairs of attribute and form. */
	.uleb128 1, 0x11, 1, 0x11, 0x01, 0x12, 0x0b, 0x13, 0x0b, 0, 0 /* unit */
	.uleb128 2, 0x2e, 1, 0x11, 0x01, 0x12, 0x0b, 0, 0 /* function */
	.uleb128 3, 0x1d, 0, 0x11, 0x01, 0x12, 0x0b, 0x03, 0x1f21, 0, 0 /* call, with a name there */
	.uleb128 4, 0x1d, 0, 0x11, 0x01, 0x12, 0x0b, 0x31, 0x1f20, 0, 0 /* with its origin there */
	.uleb128 5, 0x11, 0, 0x11, 0x01, 0x12, 0x0b, 0x2130, 0x08, 0x2131, 0x0b, 0, 0 /* skeleton */
	.uleb128 6, 0x11, 1, 0x13, 0x0b, 0x2131, 0x0b, 0, 0 /* split unit */
	.uleb128 7, 0x0b, 1, 0x01, 0x13, 0, 0 /* block */
	.byte 0

.macro entry code
	.byte \code
	.quad START
	.byte 16
.endm

	DEBUG(info)
.Lunit:	.long .Lend - .Lunit - 4
	.short 4
	.long 0
	.byte 8
#ifdef SKELETON
	entry 5
	.asciz DWO
	.byte 7
#else
#ifdef SPLIT
	.byte 6, 1, 7
#else
	entry 1
	.byte 1
#endif
	entry 2
.Lcall:
#ifdef BY_REFERENCE
	entry 4
	.long .Lcall - .Lunit
#else
	entry 3
	.long 0
#endif
#ifdef LOOPING
	.rept 100000
	.byte 7
	.long . + 4 - .Lunit
	.endr
	.fill 100000
#endif
	.byte 0, 0
#endif
.Lend:

	DEBUG(str)
	.asciz NAME

	.section .gnu_debugaltlink
	.asciz LINK
	.byte 1, 2, 3, 4

	.section .note.GNU-stack, "", @progbits
