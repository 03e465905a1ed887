#!/bin/bash
# shellcheck disable=SC2016
# The cache of decompressed debug sections never changes the output, whatever state it is in.
source tests/live.sh

ENTRIES=cache/pflame

# enlarge FILE [METHOD [LINES]]: compresses its DWARF, with enough unused strings to be worth caching.
enlarge() {
	objcopy --dump-section .debug_str=debug_str "$1"
	[[ -f $CACHE/padding ]] || seq -f %0200.0f 170000 >"$CACHE/padding"
	head -n "${3:-170000}" "$CACHE/padding" >>debug_str
	printf '\0' >>debug_str
	objcopy --update-section .debug_str=debug_str "$1"
	objcopy --compress-debug-sections="${2:-zlib}" "$1"
	rm debug_str
}

# Leaves a recording of a large ./truth in raw.data, and what it gives without a cache in "expected".
record_large() {
	export XDG_CACHE_HOME=$PWD/cache
	need_perf_events
	[[ -x $CACHE/truth ]] || (cd "$CACHE" && build truth && enlarge truth) || exit
	cached truth
	prec -q --raw -o raw.data ./truth inline 0.05 >/dev/null
	prec -q --no-cache --lines -i raw.data >expected
	has expected ' inlined_b\+'
}

# gives_expected [COMMAND...]: runs prec through that command.
gives_expected() {
	run 0 "$@" prec -q --lines -i raw.data
	cmp out expected
	[[ ! -s err ]] || fail "$(cat err)"
}

entries() {
	stat -c '%n %i %s' $ENTRIES/*
}

test_a_later_run_reads_what_the_first_wrote() {
	record_large
	[[ ! -e cache ]] || fail "--no-cache has made a cache"
	gives_expected
	same "$(stat -c %a $ENTRIES $ENTRIES/* | sort -u | xargs)" '600 700'
	entries >before
	gives_expected
	entries | cmp - before

	sed -i s/inlined_b/cached__b/ "$(grep -l inlined_b $ENTRIES/*)"
	record -e cpu-clock:u ./truth inline 0.05
	has folded ';inlined_a;cached__b;'
	gives_expected bash -c '"$@" --no-cache' bash
}

test_a_small_binary_is_not_cached() {
	export XDG_CACHE_HOME=$PWD/cache
	build truth gcc -gz
	record -e cpu-clock:u ./truth inline 0.05
	has folded ';inlined_b;'
	! grep -rqs inlined_b cache || fail "it was cached"
}

test_a_binary_of_the_size_of_libc_is_cached() {
	export XDG_CACHE_HOME=$PWD/cache
	build truth
	enlarge truth zlib 25000
	record -e cpu-clock:u ./truth inline 0.05
	has folded ';inlined_b;'
	grep -q inlined_b $ENTRIES/*
}

test_a_cut_entry_is_replaced() {
	local size
	record_large
	gives_expected
	cksum $ENTRIES/* >whole
	for size in -1 100 0; do
		truncate -s $size $ENTRIES/*
		gives_expected
		cksum $ENTRIES/* | cmp - whole
	done
}

test_concurrent_runs() {
	local n pids=()
	record_large
	for n in 1 2 3 4; do
		prec -q --lines -i raw.data -o out$n &
		pids+=($!)
	done
	for n in 1 2 3 4; do
		wait "${pids[n - 1]}"
		cmp out$n expected
	done
	entries >before
	gives_expected
	entries | cmp - before
}

test_a_cache_that_cannot_be_written() {
	record_large
	gives_expected env XDG_CACHE_HOME=/proc/cache
	gives_expected env -u XDG_CACHE_HOME HOME="$PWD/absent"
	[[ ! -e absent ]] || fail "a home was made"
	gives_expected prlimit --fsize=9000000
	mkdir small
	need_tmpfs small
	for options in size=1m ro; do
		gives_expected env XDG_CACHE_HOME="$PWD/small" unshare -rm \
			sh -c 'mount -t tmpfs -o "$0" none small && exec "$@"' $options
	done
}

# The new name is as long as the old one.
test_a_rebuilt_binary_gets_its_own_names() {
	local id name
	export XDG_CACHE_HOME=$PWD/cache
	for id in none 0x0123456789abcdef; do
		for name in inlined_x inlined_y; do
			build truth gcc -Wl,--build-id=$id -Dinlined_b=$name
			enlarge truth
			record -e cpu-clock:u ./truth inline 0.05
			has folded ";inlined_a;$name;"
		done
	done
	[[ $(grep -l inlined_a $ENTRIES/* | wc -l) == 4 ]]
}

test_a_debug_file_is_used_only_while_it_is_installed() {
	record_large
	mv truth truth.debug
	objcopy --strip-debug --add-gnu-debuglink=truth.debug truth.debug truth
	mv truth.debug away
	record -i raw.data
	lacks folded inlined_b
	mv away truth.debug
	gives_expected
	rm truth.debug
	record -i raw.data
	lacks folded inlined_b
}

test_the_entries_used_longest_ago_are_dropped() {
	local old new
	record_large
	old=$ENTRIES/$(printf %032d 1).section new=$ENTRIES/$(printf %032d 2).section
	mkdir -m 700 cache $ENTRIES
	truncate -s 2G "$old" "$new" $ENTRIES/foreign
	touch -d '3 days ago' $ENTRIES/foreign
	touch -d '2 days ago' "$old"
	touch -d '1 day ago' "$new"
	gives_expected
	[[ ! -e $old && -e $new && -e $ENTRIES/foreign ]] || fail "$(ls -l $ENTRIES)"

	touch -d '3 days ago' $ENTRIES/*
	gives_expected
	[[ $(find $ENTRIES -type f -mtime -1 -size +30M) ]] || fail "use does not make an entry recent"
}

test_a_cache_that_others_can_write_is_not_trusted() {
	record_large
	gives_expected
	sed -i s/inlined_b/planted_b/ $ENTRIES/*
	chmod o+w $ENTRIES
	gives_expected
	chmod o-w $ENTRIES
	chmod o+w $ENTRIES/*
	gives_expected
}

test_root_keeps_out_of_another_users_home() {
	local sudo=(env -u XDG_CACHE_HOME HOME="$PWD/home")
	need_root
	record_large
	install -d -o 65534 home
	gives_expected "${sudo[@]}"
	same "$(ls -A home)" ''

	gives_expected
	sed -i s/inlined_b/planted_b/ $ENTRIES/*
	mv cache home/.cache
	gives_expected "${sudo[@]}"
	chown -R 65534 home
	gives_expected "${sudo[@]}"
	same "$(find home -user 0)" ''
}

test_zstd_goes_through_the_cache() {
	export XDG_CACHE_HOME=$PWD/cache
	build truth
	objcopy --compress-debug-sections=zstd truth probe 2>log || skip "objcopy has no zstd"
	enlarge truth zstd
	record -e cpu-clock:u ./truth inline 0.05
	has folded ';inlined_a;inlined_b;'
	grep -q inlined_b $ENTRIES/*
}

test_a_damaged_section_is_reported_and_not_cached() {
	record_large
	printf damage | dd of=truth bs=1 conv=notrunc status=none \
		seek=$((0x$(readelf -SW truth | sed -nE 's/.*\.debug_str +PROGBITS +\w+ (\w+).*/\1/p') + 90000))
	run 0 prec -i raw.data
	has err 'a compressed DWARF section is damaged'
	has out ' outer\+'
	! grep -rqs 00000000000000000001 cache || fail "it was cached"
}

test_the_kernels_names_are_cached_for_a_boot() {
	local attempt
	export XDG_CACHE_HOME=$PWD/cache
	need_kernel_samples
	prec -q --no-cache -o samples dd if=/dev/urandom of=/dev/null bs=1M count=20 status=none
	[[ ! -e $ENTRIES ]] || fail "--no-cache left $(entries)"
	for attempt in first second; do
		prec -q --folded -o folded dd if=/dev/urandom of=/dev/null bs=1M count=20 status=none
		has folded ';vfs_read;.*random'
		entries >$attempt
	done
	cmp first second
}
