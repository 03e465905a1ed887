#!/bin/bash
# shellcheck disable=SC2016
# prec reads files that belong to the profiled program, often as root. None may crash it, hang it, or
# lead it to another file's content. SLOW=1 damages many more programs.
source tests/live.sh

# survives PREC_ARGUMENT...: leaves the output in "out".
survives() {
	run 0 timeout 120 prec "$@"
}

# The word is in none of the output, nor in the archive.
keeps_secret() {
	! grep -rl top_secret out err files >&2 || fail "the secret has leaked"
	rm -r files
}

test_damaged_programs() {
	local seed file count=14 all='for each in bad-*; do ./$each inline 0.01; done >/dev/null'
	[[ -z ${SLOW:-} ]] || count=280
	cached truth
	objcopy --compress-debug-sections truth packed
	for ((seed = 0; seed < count; seed++)); do
		damage-elf $seed <truth >bad-$seed
		((seed % 14 != 5 && seed % 14 != 6)) || damage-elf $seed <packed >bad-packed-$seed
	done
	# The loader needs nothing after its segments.
	head -c -2000 truth >bad-cut
	# With one build id, they would be taken for copies of one file.
	seed=0
	for file in bad-*; do
		printf %08d $((seed++)) | dd of="$file" bs=1 conv=notrunc status=none \
			seek=$((0x$(readelf -SW truth | sed -nE 's/.*build-id +NOTE +\w+ (\w+).*/\1/p') + 16))
	done
	chmod +x bad-*

	survives --lines --archive files sh -c "$all"
	has out ' inlined_b\+'
	survives --raw --archive raw-files -o raw.data sh -c "$all"
	survives -i raw.data --lines --archive more-files
	has out ' inlined_b\+'
	! has_libunwind || survives -i raw.data --sysroot raw-files --unwinder libunwind
	for file in bad-*; do
		[[ -n ${SLOW:-} || $file =~ bad-(0|3|5|12|13|cut)$ ]] || continue
		survives --doctor "./$file"
	done
}

# Files of this size are mapped, not copied.
test_program_that_is_emptied_while_it_is_mapped() {
	local mode pid first
	cached truth
	truncate -s 9M truth
	for mode in --lines --raw; do
		cp truth app
		survives $mode --archive files sh -c './app inline 0.1 >/dev/null; truncate -s 5000 app; sleep 0.1'
		[[ -s out ]]
		has err 'not archived.*app'
	done

	cp truth app
	prec -q --raw sh -c './app split 0.4 && ./app inline 0.1' | cat >raw.data
	first=$(($(wc -c <raw.data) * 2 / 3))
	mkfifo pipe
	prec -i - --lines --no-inline --archive more-files <pipe >out 2>err &
	pid=$!
	{
		head -c $first raw.data
		eventually grep -q /app$ /proc/$pid/maps
		: >app
		tail -c +$((first + 1)) raw.data
	} >pipe
	wait $pid || fail "$(cat err)"
	has err 'not archived.*app'
}

# ./secret is a file that the program's owner could not read.
build_secret() {
	echo 'int top_secret[9000] = { 1 };' | gcc -g "$@" -c -x c - -o secret
}

test_a_debug_link_does_not_lead_to_another_file() {
	local mode
	build truth gcc -Wl,--build-id=none
	objcopy --only-keep-debug truth truth.debug
	objcopy --strip-all --add-gnu-debuglink=truth.debug truth
	survives --raw --archive files ./truth inline 0.02
	cmp truth.debug "files$(pwd -P)/.debug/truth.debug"
	rm -r files

	build_secret
	ln -sf secret truth.debug
	for mode in --lines --raw; do
		survives $mode --archive files ./truth inline 0.02
		keeps_secret
	done
	rm truth.debug && mkfifo truth.debug
	survives --archive files ./truth inline 0.02
	survives --raw --archive files ./truth inline 0.02
}

test_split_dwarf_does_not_lead_to_another_file() {
	build truth gcc -gsplit-dwarf
	build_secret -gsplit-dwarf
	ln -sf secret.dwo truth.dwo
	survives --lines --archive files ./truth inline 0.05
	keeps_secret
	rm truth.dwo && mkfifo truth.dwo
	survives --lines --archive files ./truth inline 0.05
	has err '\.dwo file is missing'
}

# How a file with secrets may be put at $file.
substitutes() {
	echo 'ln -s "$PWD/secret" $file'
	echo 'cp secret $file && ln $file $file.other'
	echo 'mkfifo $file'
	((EUID != 0)) || echo 'cp secret $file && chown 65534 $file'
}

test_a_map_does_not_lead_to_another_file() {
	local setup mode
	cached jit
	trap remove_maps EXIT
	echo '200000000 8 top_secret' >secret
	while read -r -u 3 setup; do
		for mode in --no-inline '--raw -o raw.data'; do
			# shellcheck disable=SC2086
			survives $mode --archive files bash -c 'file=/tmp/perf-$$.map; rm -f $file; eval "$0"; exec ./jit none once 0.03' "$setup"
			keeps_secret
		done
		survives -i raw.data --no-inline --archive files
		has err 'map: not using it, as it (is a link or a special file|belongs to another user)'
		keeps_secret
	done 3< <(substitutes)
}

test_a_dump_does_not_lead_to_another_file() {
	local setup file pid
	cached jit
	trap 'kill $(cat pid)' EXIT
	./jit dump once 100 &
	eventually test -s pid
	pid=$! file=jit-$!.dump
	survives --raw -o raw.data -p $pid -d 0.2
	survives -i raw.data --no-inline
	has out jit_first
	sed s/jit_first/top_secret/ $file | sed 's/top_secret\x00./top_secret\x00/' >secret
	while read -r -u 3 setup; do
		rm -f "$file" "$file.other"
		eval "$setup"
		survives --no-inline --archive files -p $pid -d 0.1
		keeps_secret
		survives -i raw.data --no-inline --archive files
		has err 'dump: not using it'
		keeps_secret
	done 3< <(substitutes)
	trap - EXIT
	kill $pid
}

test_a_map_of_holes_does_not_fill_the_archive() {
	cached jit
	trap remove_maps EXIT
	(ulimit -Sf 100000 && survives --no-inline --archive files bash -c 'echo 200000000 8 f >/tmp/perf-$$.map
		ulimit -f unlimited; truncate -s 1T /tmp/perf-$$.map; exec ./jit none once 0.03')
	has err 'map: not archived, as it is mostly holes'
}

test_a_pasted_map_saved_as_utf16() {
	cached jit
	trap remove_maps EXIT
	printf '%s\r\n' '$ head -n 20 map' '    200000000   8   café' >map
	record bash -c 'iconv -f UTF-8 -t UTF-16 map >/tmp/perf-$$.map; exec ./jit none once 0.05'
	has folded ';run;café;first'
	has err 'skipped 1 line '
}
