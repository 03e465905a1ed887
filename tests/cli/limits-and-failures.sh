# shellcheck shell=bash disable=SC2016
# Every tool, in each format that it writes, at its limits and when the system fails it. SLOW=1 fails
# every allocation in turn, instead of a few, and adds the costliest input.
# shellcheck source=tests/conventions.sh
source "$ROOT/tests/conventions.sh"
# shellcheck source=tests/other-profilers.sh
source "$ROOT/tests/other-profilers.sh"

LINE_MAX=$((64 << 20))
TRIES=12
[[ -z ${SLOW:-} ]] || TRIES=2000

# The arguments of each way to call a tool. One that is not listed is called with none.
declare -A WAYS=(
	[prec]='-q --sysroot demo --lines -i|-q --sysroot demo --folded -i'
	[pflame]='--format svg|--format html|--format text'
	[pexport]='-f callgrind|-f pprof|-f speedscope|-f json'
	[preport]='|--json|--tree'
	[pfocus]='--keep (a|1|x)+ --rename (a)p+=\1'
	[pdelta]='base'
	[pgate]='base|--json --budget budget base|--junit base|--markdown base'
)
CALLS=() FIRST_CALLS=() TEXT_CALLS=() FIRST_TEXT_CALLS=()
for name in "${ALL_TOOLS[@]}"; do
	readarray -t ways < <(sed -E 's/\|(-|$)/\n\1/g' <<<"${WAYS[$name]:-}")
	CALLS+=("${ways[@]/#/$name }") FIRST_CALLS+=("$name ${ways[0]}")
	[[ $name == prec ]] || TEXT_CALLS+=("${ways[@]/#/$name }") FIRST_TEXT_CALLS+=("$name ${ways[0]}")
done
# It copies any text, so it has no limits, but it writes in a way of its own.
CALLS+=('pdemangle --text')

META='# pflame {"version":1,"unit":"samples","samples":9000,"weight":9000,"command":"app"}'

# Folded stacks with metadata, and with a name for each demangler.
described() {
	echo "$META"
	printf '%s\n' 'app;_ZN3app4mainEv 2000' 'app;_RNvCs1234_7mycrate3foo;_D3app4mainFZv 3000'
	echo "app;main;café$(position) 4000"
}

sound_input() {
	case $tool in
	prec) ln -s "$FIXTURES/demo" . && cat "$FIXTURES/oprofile/lazy-flat/operf.data" ;;
	pcollapse) samples ;;
	pgate) echo '{"limits": [{"match": "^(caf|none)", "max_total": "90%"}]}' >budget ;&
	*) described | tee base ;;
	esac
}

# succeeds FILE: whatever it writes. The file is the base too.
succeeds() {
	ln -sf "$1" base
	run 0 "${call[@]}" "$1"
}

# A stack of this many frames, the comm included.
deep_input() {
	if [[ $tool == pcollapse ]]; then
		echo 'app 7 1.000001: 1 cycles:'
		seq -f $'\t4005d0 f%g (/app)' $(($1 - 1))
	else
		echo "$META"
		echo "$(seq -s ';' "$1")$(position) 9000"
	fi
}

depth_limit() {
	deep_input 100001 >deeper
	deep_input 100000 >deep
	ulimit -s 1024
	cap 200
	refuses '100,000 frames' deeper
	succeeds deep
	! grep -q '^\(1;2\|app;f\).* [0-9]*$' out || same "$(grep -v '^#' out | tr ';' '\n' | wc -l)" 100000
}
test_a_stack_may_have_100000_frames() { each depth_limit "${TEXT_CALLS[@]}"; }

# deep_import FORMAT COUNT: one stack of that many frames, with no comm.
deep_import() {
	case $1 in
	gdb) seq -f '#%g  0x1 in f () at a.c:1' 0 $(($2 - 1)) ;;
	eu-stack) echo 'TID 7:' && seq -f '#%g  0x1 f' 0 $(($2 - 1)) ;;
	bpftrace) echo '@[' && seq -f '    f%g+1' "$2" && echo ']: 1' ;;
	bcc) echo 'Sampling at 49 Hertz of all threads' && seq -f '    f%g' "$2" && echo '        1' ;;
	dtrace) seq -f "              a\`f%g+0x1" "$2" && echo '                1' ;;
	massif) printf '%s\n' 'time_unit: i' snapshot=0 heap_tree=peak 'n1: 5 (heap)' &&
		seq -f 'n1: 5 0x1: f%g' $(($2 - 1)) && echo 'n0: 5 0x1: main' ;;
	speedscope) echo '{"shared": {"frames": [{"name": "f"}]}, "profiles": [{"type": "sampled", "unit": "none",' &&
		echo "\"weights\": [1], \"samples\": [[$(seq "$2" | sed 's/.*/0/' | paste -sd ,)]]}]}" ;;
	cpuprofile) echo '{"nodes": [{"id": 1, "callFrame": {"functionName": "(root)"}}' &&
		seq "$2" | awk -v last="$2" '{ printf ",{\"id\":%d,\"parent\":%d,\"hitCount\":%d,%s}\n",
			$1 + 1, $1, $1 == last, "\"callFrame\":{\"functionName\":\"f\"}" }' && echo ']}' ;;
	esac
}

test_other_profilers_stacks_may_have_100000_frames() {
	local format
	ulimit -s 1024
	cap 200
	for format in gdb eu-stack bpftrace bcc dtrace massif speedscope cpuprofile; do
		echo "$format"
		run 0 pcollapse < <(deep_import $format 100000)
		same "$(grep -v '^#' out | tr ';' '\n' | wc -l)" 100000
		run 1 pcollapse < <(deep_import $format 100001)
		has err '100,000 frames'
	done
	echo "$(seq -s ';' 100000) 1" >deep
	pexport -f pprof deep | pcollapse | cmp - deep
	pflame deep | pcollapse | cmp - deep
}

# A gperftools profile with one stack of this many frames.
deep_profile() {
	put 8 0 3 0 10000 0 1 "$1"
	head -c $((8 * $1)) /dev/zero | tr '\0' '\1'
	put 8 0 1 0
}

# No other saved format can hold stacks as deep.
test_prec_reads_the_deepest_stack_of_gperftools() {
	deep_profile 65536 >deep
	deep_profile 65537 >deeper
	ulimit -s 1024
	cap 200
	run 0 prec --folded -i deep
	# The comm comes, and the repeated leaf goes.
	same "$(tail -n 1 out | tr ';' '\n' | wc -l)" 65536
	run 125 prec -i deeper
	has err 'a stack has 65537 frames'
}

# letters COUNT
letters() {
	head -c "$1" /dev/zero | tr '\0' x
}

line_limit() {
	cap 256
	gives_expected - < <(cat in && printf '#' && cat "$CACHE/letters")
	refuses ":$(($(wc -l <in) + 1)): .*64 MiB" - < <(cat in && printf '##' && cat "$CACHE/letters")
}
test_a_line_may_have_64_mib() {
	letters $((LINE_MAX - 1)) >"$CACHE/letters"
	# Without the cap, the one reader of lines is all that there is to try.
	[[ -z ${SANITIZE:-} ]] || FIRST_TEXT_CALLS=(pcollapse pmerge)
	each line_limit "${FIRST_TEXT_CALLS[@]}"
	{ tail -c +2 "$CACHE/letters" && echo ' 1'; } >longest
	precurse longest | cmp - longest
	run 1 pdemangle /dev/zero
	has err '64 MiB'
}

longest_name() {
	local end
	end="$(position) 9000"
	{ printf '%s\na;' "$META" && letters $((LINE_MAX - 2 - ${#end})) && echo "$end"; } >longest
	cap 1024
	succeeds longest
	rm longest out
}
test_a_name_may_fill_its_line() {
	[[ -n ${SLOW:-} ]] || skip "SLOW=1 runs it"
	each longest_name "${TEXT_CALLS[@]}"
}

cut_or_damaged() {
	for packer in gzip zstd; do
		"$packer" <in >packed
		gives_expected packed
		gives_expected - < <(head -c 20 in | "$packer" && tail -c +21 in | "$packer")
		refuses "$packer data is cut short" - < <(head -c -3 packed)
		refuses "$packer data is damaged" - < <(head -c -8 packed && printf XXXXXXXX)
	done
}
test_compressed_input_is_read_whole_or_not_at_all() {
	need gzip zstd
	[[ -z ${SANITIZE:-} ]] || FIRST_CALLS=(pcollapse pmerge "prec ${WAYS[prec]%|*}")
	each cut_or_damaged "${FIRST_CALLS[@]}"
}

# repeat COUNT FILE: packed files may be joined.
repeat() {
	local copies=()
	while ((${#copies[@]} < $1)); do copies+=("$2"); done
	cat "${copies[@]}"
}

# A line without end is refused, and comments pass through in less memory than they fill.
bombs() {
	local endless='64 MiB'
	[[ $tool != prec ]] || endless='unknown format'
	cap 256
	for packer in $PACKERS; do
		refuses "$endless" "$CACHE/endless.$packer"
	done
	[[ $tool != prec ]] || return 0
	zstd <in | cat - "$CACHE/comments.zstd" >packed
	cap 64
	gives_expected packed
}
test_a_bomb_takes_little_memory() {
	[[ -z ${SANITIZE:-} ]] || skip "a sanitizer allows no cap on memory"
	need gzip zstd
	for packer in gzip zstd; do
		letters $((4 << 20)) | $packer >piece
		repeat 2048 piece >"$CACHE/endless.$packer"
	done
	{ printf '#' && letters $((1 << 20)) && echo; } | zstd >piece
	repeat 80 piece >"$CACHE/comments.zstd"
	PACKERS="zstd ${SLOW:+gzip}" each bombs "${FIRST_CALLS[@]}"
	PACKERS=gzip each bombs pcollapse
}

# stops_at_bomb STATUS START PIECE COMMAND...: the file "bomb" has 320 MiB of the pieces.
stops_at_bomb() {
	printf '%b\n' "$3" >piece
	repeat $(((1 << 20) / $(wc -c <piece))) piece | zstd >packed
	{ printf '%b\n' "$2" | zstd && repeat 320 packed; } >bomb
	(cap 256 && run "$1" "${@:4}")
	has err '256 times its packed size'
}

test_a_bomb_stops_the_readers_that_keep_their_lines() {
	local name
	need zstd
	name=$(letters 4000)
	stops_at_bomb 1 '#0  0x1 in f (a=1,' "    b=$name," pcollapse bomb
	stops_at_bomb 1 '@[a]: 1' "@[$name]: 1" pcollapse bomb
	stops_at_bomb 1 'time_unit: i\nsnapshot=0' "n1: 5 0x1: $name" pcollapse bomb
	stops_at_bomb 1 'events: Ir\nfn=a' "cfn=$name\ncalls=1 0\n1 1" pcollapse bomb
	stops_at_bomb 1 'samples  %  symbol name\n---' "  1  1.0  $name" pcollapse bomb
	stops_at_bomb 1 '<profile schemaversion="3.1">' "<binary name='$name'/>" pcollapse bomb
	stops_at_bomb 1 '' "$name" pmerge --files-from bomb
	ln -s bomb palette.map
	stops_at_bomb 1 '' "# $name" pflame --cp <<<'a 1'
}

test_a_bomb_in_a_graph_or_a_budget_is_refused() {
	need gzip
	described >in
	cap 256
	{ echo '{"limits": [' && head -c 3000000 /dev/zero | tr '\0' '\n' | sed 's/^/{},/'; } | gzip -1 >bomb
	run 2 pgate --budget bomb in
	has err 'bomb: .*too many values'
	# The deflated zeros, between gzip's header and zlib's.
	head -c 150000000 /dev/zero | gzip | tail -c +11 | cat <(printf '\x78\x9c') - | base64 >text
	cat <(echo '<svg><metadata id="pflame-profile">') text <(echo '</metadata></svg>') | gzip >bomb
	run 1 pcollapse bomb
	has err '2048 times its packed size'
}

test_side_files_are_read_whole_or_not_at_all() {
	need gzip
	described >in
	echo '{"limits": [{"function": "app", "max_total": "90%"}]}' | gzip | head -c -3 >packed
	run 2 pgate --budget packed in
	has err 'packed: .*cut short'
	echo in | gzip | head -c -3 >packed
	run 1 pmerge --files-from packed
	has err 'packed: .*cut short'
	printf 'app\ttitle=a\n' | gzip | head -c -3 >packed
	run 1 pflame --nameattr packed in
	has err 'packed: .*cut short'
	echo 'app->rgb(1,2,3)' | gzip | head -c -3 | tee packed >palette.map
	run 1 pflame --cp in
	has err 'palette.map: .*cut short'
	cmp palette.map packed
}

# In the directory "place", the file is as it was, and has no company.
old_file_is_alone() {
	lines_are place/file old
	same "$(ls -A place)" file
}

make_old_file() {
	mkdir place
	echo old >place/file
}

failed_writes() {
	call=("$tool" -o /dev/full "${call[@]:1}")
	refuses '/dev/full: cannot write: No space left' in
	run "$failure" sh -c '"$@" in >/dev/full' - "$tool" "${call[@]:3}"
	has err 'standard output: cannot write: No space left'
	run "$failure" sh -c '"$@" in >&-' - "$tool" "${call[@]:3}"
	has err 'standard output: cannot write'
	make_old_file
	call[2]=place/file
	same "$(trap '' XFSZ && { prlimit --fsize=5 "${call[@]}" in 2>&1 || echo "$?"; })" \
		"$tool: place/file: cannot write: File too large"$'\n'"$failure"
	old_file_is_alone
}
test_a_failed_write_is_an_error() { each failed_writes "${CALLS[@]}"; }

full_disk() {
	mkdir place
	run "$failure" unshare -rm sh -c 'mount -t tmpfs -o nr_blocks=1 none place && echo old >place/file &&
		{ "$@"; status=$?; cat place/file && ls -A place && exit $status; }' - "$tool" -o place/file "${call[@]:1}" in
	has err 'place/file: cannot write: No space left'
	lines_are out old file
}
test_a_full_disk_leaves_the_old_file() {
	need_tmpfs .
	each full_disk "${FIRST_CALLS[@]}"
}

closed_pipe() {
	mkfifo fifo
	# A writer whose only reader has gone.
	exec 3<>fifo
	exec 4>fifo 3<&-
	for handling in --default-signal=PIPE --ignore-signal=PIPE; do
		run 141 sh -c 'exec env "$@" in >&4' - "$handling" "${call[@]}"
		lines_are err
	done
}
test_a_closed_pipe_ends_a_tool_quietly() { each closed_pipe "${CALLS[@]}"; }

has_opened_output() {
	readlink "/proc/$1/fd/"* | grep -q /place/
}

# The limit on a file's size ends the tool by a signal in the middle of a write. prec ignores that.
killed() {
	local pid status=0
	make_old_file
	prlimit --fsize=5 --core=0 "$tool" -o place/file "${call[@]:1}" in 2>/dev/null || status=$?
	((status == 128 + $(kill -l XFSZ))) || same "$tool $status" 'prec 125'
	old_file_is_alone

	mkfifo fifo
	"$tool" -o place/file "${call[@]:1}" - <>fifo &
	pid=$!
	eventually has_opened_output $pid
	kill -KILL $pid
	run 137 wait $pid
	old_file_is_alone
}
test_a_kill_leaves_the_old_file_and_no_litter() { each killed "${FIRST_CALLS[@]}"; }

# Without /proc, as on NFS or FAT, the new file has a name from the start.
test_a_file_with_a_passing_name_is_removed_too() {
	local signal pid
	[[ -z ${SANITIZE:-} ]] || skip "a sanitizer needs /proc"
	need_tmpfs /proc
	make_old_file
	mkfifo fifo
	for signal in TERM HUP; do
		unshare -rm sh -c 'mount -t tmpfs none /proc && exec pflame -o place/file' <>fifo &
		pid=$!
		eventually compgen -G 'place/.pflame*'
		kill -$signal $pid
		run $((128 + $(kill -l $signal))) wait $pid
		old_file_is_alone
	done
	run 1 unshare -rm sh -c 'mount -t tmpfs none /proc && ulimit -v 50000 && exec pflame -o place/file' </dev/zero
	has err 'out of memory'
	old_file_is_alone
}

# fail_allocation NUMBER: returns the tool's status.
fail_allocation() {
	FAIL_AT=$1 ALLOCATIONS=count LD_PRELOAD=$CACHE/failing_malloc.so \
		"$tool" -o place/file "${call[@]:1}" in 2>err
}

# The tool either says that memory ran out, or does without and writes the same.
failed_allocations() {
	local count step at status message wrong='' refusals=0
	make_old_file
	fail_allocation 0
	count=$(od -An -td4 -N4 count)
	echo old >place/file
	step=$((count / TRIES + 1))
	for ((at = 1; at <= count; at += step)); do
		status=0 message=
		fail_allocation $at || status=$?
		read -rd '' message <err || true
		if ((status == failure || status == 2)) && [[ $message == "$tool: "*@(out of|allocate)" memory"* ]]; then
			refusals=$((refusals + 1))
			continue
		fi
		# libdw leaves some allocations unchecked, and glibc's regcomp() frees twice after one fails.
		if { ((status == 139)) && grep -qa libdw count; } ||
			{ [[ $message == *'double free'* ]] && grep -qa 'libc\.so' count; }; then
			old_file_is_alone
			continue
		fi
		((status == 0)) && cmp -s place/file expected || wrong+=$'\n'"$at: status $status: ${message:0:150}"
		echo old >place/file
	done
	[[ -z $wrong ]] || fail "of $count allocations:${wrong:0:500}"
	((refusals))
	old_file_is_alone
}

build_failing_malloc() {
	need gcc
	[[ -z ${SANITIZE:-} ]] || skip "a sanitizer has its own allocator"
	gcc -O -shared -fPIC -o "$CACHE/failing_malloc.so" "$ROOT/tests/programs/failing_malloc.c"
}

test_failed_allocations() {
	build_failing_malloc
	each failed_allocations "${CALLS[@]}"
}

# from FILE CALL: fails allocations while the call reads that file.
from() {
	local file=$1
	# shellcheck disable=SC2317 # each() calls it
	sound_input() { ln -s "$FIXTURES/demo" . && cat "$file"; }
	echo "$file"
	each failed_allocations "$2"
}

test_failed_allocations_in_each_reader() {
	local file tool=
	build_failing_malloc
	described >plain
	gzip <plain >gzipped
	zstd <plain >zstd.in
	iconv -f UTF-8 -t UTF-16 plain >wide
	pflame plain >graph
	pexport -f speedscope plain >speedscope.json
	for file in "$PWD"/{gzipped,zstd.in,wide,graph,speedscope.json} "$FIXTURES"/oprofile/flat/opreport-c.{txt,xml} \
		"$FIXTURES"/imports/{busy.cpuprofile,go-cpu.pb.gz,bpftrace.txt,gdb.txt,eu-stack.txt,massif.out} \
		"$FIXTURES"/callgrind/callgrind.out; do
		from "$file" 'pcollapse -q'
	done
	printf 'caf\xe9;\xe4\xb8\xad 1 2\n' >latin
	from "$PWD/latin" 'pflame --encoding ISO-8859-1'
	from "$PWD/latin" 'pflame --format text'
	# The unwinder and libc's DWARF make each run slow.
	TRIES=$((TRIES / 20 + 3)) from "$FIXTURES/raw/version-1.data" 'prec -q --sysroot demo --lines -i'
	from "$FIXTURES/gprof/gmon.out" 'prec -q --exe demo/demo-pg -i'
}
