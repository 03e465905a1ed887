#!/bin/bash
# What the tests of prec's OProfile, gmon.out and gperftools readers share.

FIXTURES=$ROOT/tests/fixtures
export DEMO=$FIXTURES/demo
ORDER=little

# put SIZE NUMBER...: writes each number in that many bytes, in the byte order $ORDER.
put() {
	local size=$1 number i byte text=
	shift
	for number; do
		for ((i = 0; i < size; i++)); do
			if [[ $ORDER == big ]]; then byte=$((size - 1 - i)); else byte=$i; fi
			printf -v text '%s\\x%02x' "$text" $((number >> 8 * byte & 255))
		done
	done
	printf '%b' "$text"
}

zeros() {
	head -c "$1" /dev/zero
}

# padded SIZE TEXT
padded() {
	printf %s "$2"
	zeros $(($1 - ${#2}))
}

# poke FILE OFFSET SIZE NUMBER
poke() {
	put "$3" "$4" | dd of="$1" bs=1 seek=$(($2)) conv=notrunc status=none
}

# address FILE SYMBOL
address() {
	echo $((0x$(readelf -sW "$1" | awk -v name="$2" '$8 == name && !seen++ { print $2 }')))
}

# convert PREC_ARGUMENT...: leaves the stream in "samples", prec's messages in "err", and each
# stack's number of samples in "folded".
convert() {
	timeout 60 prec "$@" >samples 2>err || fail "prec $* failed: $(cat err)"
	pcollapse -q --count --no-meta samples >folded
}

# "NAME COUNT" for each leaf in "folded", sorted.
self_counts() {
	awk '!/^#/ { n = split($1, frames, ";"); sum[frames[n]] += $NF }
		END { for (name in sum) print name, sum[name] }' folded | sort
}

# Every stack of several functions in "folded" has the marker, and no other has.
marked_as_estimates() {
	awk -F ';' '$2 == "[estimated]" ? NF < 4 : NF != 2 { print; bad = 1 } END { exit bad }' folded
}

# bare_program TARGET: links ./program for another CPU, with the functions first, second and third.
bare_program() {
	need clang ld.lld
	cat >program.c <<-'EOF'
		volatile int sink;
		void third(void) { sink += 3; }
		void second(void) { sink += 2; third(); }
		void first(void) { sink += 1; second(); }
	EOF
	clang --target="$1" -fno-pic -w -c program.c
	ld.lld -e first -o program program.o
}

# survives_damage FILE ROUNDS PREC_ARGUMENT...: cuts the file or changes a byte, half of the time near
# its start. prec must succeed, or fail with a message that says where.
survives_damage() {
	local file=$1 rounds=$2 size round at status refusals=0
	shift 2
	size=$(stat -c %s "$file")
	cp "$file" intact
	RANDOM=20260
	for ((round = 0; round < rounds; round++)); do
		at=$(((RANDOM << 15 | RANDOM) % (round % 2 ? size : 240)))
		if ((round % 5)); then
			cat intact >"$file"
			poke "$file" "$at" 1 $((RANDOM % 256))
		else
			head -c "$at" intact >"$file"
		fi
		# A changed count may be large and yet possible, so not all of the output is waited for.
		{ timeout 20 prec "$@" 2>err && echo 0 >status || echo $? >status; } | head -c 3000000 >/dev/null
		status=$(<status)
		if ((status == 125)); then
			has err 'offset (0|0x[0-9a-f]+): |unknown format|holds no samples|is empty'
			refusals=$((refusals + 1))
		elif ((status != 0 && status != 141)); then
			fail "round $round, offset $at: status $status: $(cat err)"
		fi
	done
	cat intact >"$file"
	((refusals)) || fail "no damage was noticed"
}
