# shellcheck shell=bash
# What the code reader finds without tables, against the compiler's tables for the same code: this
# project's own, at every instruction and after every call. FIGURES=FILE adds the counts to a file.

# shellcheck source=tests/cross/targets.sh
source "$ROOT/tests/cross/targets.sh"

# The addresses that can be sampled or returned to. Padding cannot, nor can a MIPS delay slot. After
# each: whether it is returned to, and whether it comes after its function's first save of the link
# register.
list_addresses() {
	"$TRIPLE-objdump" -d -j .text --no-show-raw-insn full | awk -v target="$TARGET" -v thumb="$1" '
		function number(hex, value, i) {
			for (i = 1; i < length(hex); i++) value = 16 * value + index("0123456789abcdef", substr(hex, i, 1)) - 1
			return value
		}
		/>:$/ { has_saved = 0 }
		$1 !~ /^[0-9a-f]+:$/ { next }
		--until_return == 0 && $2 !~ /^\./ { printf "%x 1 %d\n", number($1) + thumb, has_saved }
		$2 !~ /^(\.|nop)/ && !is_delayed { printf "%x 0 %d\n", number($1), has_saved }
		$2 ~ /^(push|st[mpr]|s[wd]$)/ && /[\t {](ra|lr|x30)[,}]/ { has_saved = 1 }
		{ is_delayed = target ~ /mips/ && $2 ~ /^[bj]/ && $2 != "break" }
		$2 ~ /^(bl|blx|blr|bal|jal|jalr)$/ { until_return = 1 + is_delayed }'
}

# agrees TARGET IS_THUMB FLAG...
agrees() {
	local copy
	choose "$1"
	(cd "$ROOT" && "$TRIPLE-gcc" -std=gnu11 -D_GNU_SOURCE -DWITHOUT_XXHASH -I. -O2 -g1 -fPIC -shared -nostartfiles "${@:3}" \
		-o "$OLDPWD/full" record/{os/procfs,perf/perf_record,cli/options,raw/encoder,perf/event_parse,arch/x86_64_frame}.c \
		lib/{base/diag,cli/options,io/output,elf/elf_view}.c)
	list_addresses "$2" >addresses
	print-rules full --tables <addresses >tables
	"$TRIPLE-objcopy" -g -R .eh_frame -R .eh_frame_hdr full named
	"$TRIPLE-strip" -o stripped named
	for copy in named stripped; do
		print-rules $copy <addresses >found
		paste -d ' ' addresses tables found | awk -v name="${FUNCNAME[1]#test_} $copy" '
			$4 != "table" { next }
			{ total++ }
			$8 != "code" { missing++; next }
			# A slot that is yet to be filled may hold a return address that looks right.
			!$3 && $7 == "register" && $11 != "register" { stale++; print >"/dev/stderr" }
			# Between its save or restore and the next call, a return address is in two places.
			($5 == $9 && $6 != $10) || ($7 != $11 && ($2 || ($7 != "register" && $11 != "register"))) {
				if (wrong++ < 12) print >"/dev/stderr"
			}
			END {
				printf "%s: %d addresses, %d without a rule, %d with another\n", name, total, missing, wrong
				exit !(total > 5000 && missing < total / 50 && wrong <= total / 1000 && !stale)
			}' | tee -a "${FIGURES:-/dev/null}"
	done
}

test_aarch64() { agrees aarch64 0 -fomit-frame-pointer; }
test_aarch64_with_frame_pointers() { agrees aarch64 0; }
test_thumb() { agrees arm 1 -mthumb; }
test_thumb_with_frame_pointers() { agrees arm 1 -mthumb -fno-omit-frame-pointer; }
test_arm() { agrees arm 0 -marm; }
test_arm_with_frame_pointers() { agrees arm 0 -marm -fno-omit-frame-pointer; }
test_mips() { agrees mips 0; }
test_mips_with_frame_pointers() { agrees mips 0 -fno-omit-frame-pointer; }
test_mips64el() { agrees mips64el 0; }
