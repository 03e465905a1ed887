#!/bin/bash
# Stacks come out whole and right, however the program was built.
source tests/live.sh

split_built_with() {
	build truth "$@"
	record ./truth split 0.3
	split_is_right
}

test_gcc_pie() { split_built_with gcc -fPIE -pie; }
test_gcc_no_pie() { split_built_with gcc -fno-PIE -no-pie; }
test_gcc_static() { split_built_with gcc -static; }
test_gcc_static_pie() { split_built_with gcc -static-pie; }
test_gcc_lto() { split_built_with gcc -flto; }
test_gold() { need ld.gold && split_built_with gcc -fuse-ld=gold; }
test_clang() { split_built_with clang; }
test_clang_lld() { need ld.lld && split_built_with clang -fuse-ld=lld; }
test_clang_lld_static() { need ld.lld && split_built_with clang -fuse-ld=lld -static; }

test_debug_frame() {
	split_built_with gcc -fno-asynchronous-unwind-tables -gz
	same "$(meta frame_pointer)" ""
}

test_debug_frame_in_a_debug_file() {
	build truth gcc -fno-asynchronous-unwind-tables
	objcopy --only-keep-debug truth truth.debug
	objcopy --strip-all --add-gnu-debuglink=truth.debug truth
	record ./truth split 0.3
	split_is_right
}

# Each table calls register 2^42 undefined. There is no memory for a row that long.
test_tables_that_name_a_huge_register() {
	build truth gcc -S
	sed '/\.cfi_startproc/a .cfi_escape 7, 128, 128, 128, 128, 128, 128, 1' truth >truth.s
	has truth.s 'cfi_escape 7'
	gcc -pthread truth.s -o truth
	record ./truth split 0.3
	split_is_right
}

NO_CFI=(-g0 -fno-asynchronous-unwind-tables -fno-omit-frame-pointer)

test_frame_pointers_without_cfi() {
	split_built_with gcc "${NO_CFI[@]}"
	(($(meta frame_pointer) > 200)) || fail "frame-pointer steps were not counted"
	has err 'no unwind tables in [^ ]*/truth: .* rely on frame pointers.*-fasynchronous-unwind-tables'
}

test_no_caller_is_skipped_in_prologues_or_frameless_leaves() {
	for compiler in gcc clang; do
		build corners $compiler "${NO_CFI[@]}"
		record -F 4000 ./corners leaves
		share_is ';main;twig;leaf$' 5
		same "$(grep -E ';(leaf|twig) ' folded | grep -Evc '^corners;_start;.*;main;twig(;leaf)? ')" 0
	done
}

test_no_cfi_and_no_frame_pointers_is_truncated_and_explained() {
	build truth gcc -g0 -fno-asynchronous-unwind-tables
	record ./truth split 0.3
	share_is '^truth;\[truncated\];burn' 95
	has err 'truncated in .*/truth, .*no unwind tables.*-fasynchronous-unwind-tables'
}

test_assembly_that_spoils_the_frame_pointer_invents_no_frame() {
	build corners
	record ./corners bare
	share_is '^corners;\[truncated\];bare$' 90
}

test_rust() {
	need rustc
	need_perf_events
	rustc -O -g "$PROGRAMS/nested.rs" -o nested
	record ./nested
	share_is '^nested;_start;.*;nested::main;nested::outer;nested::inlined;<?nested::Spinner>?::spin' 90
}

test_signal_frame() {
	for link in -pie -static; do
		build truth gcc $link
		record ./truth signal 0.2
		share_is '^truth;_start;.*;main;waits;.*;on_alarm;burn' 95
	done
}

test_handler_on_another_stack_is_truncated_and_explained() {
	build corners
	record ./corners altstack
	share_is '^corners;\[truncated\];.*;on_signal;burn' 95
	has err 'another stack'
}

test_vdso() {
	build truth
	record ./truth vdso 0.4
	share_is '^truth;_start;.*;main;ask_time' 90
	has samples 'clock_gettime\+0x[0-9a-f]+ \(\[vdso\]\)'
}

plt_built_with() {
	build corners "$@"
	record -F 4000 ./corners plt
	has folded '^corners;_start;.*;main;call_library;labs@plt '
	share_is '^corners;_start;.*;main;call_library' 97
}

test_plt() { plt_built_with gcc; }
test_plt_with_branch_tracking() { plt_built_with gcc -fcf-protection -Wl,-z,ibtplt; }
test_plt_of_lld() { need ld.lld && plt_built_with clang -fuse-ld=lld; }

# With LD_BIND_NOT, every call goes through ld.so's trampoline, whose frame hangs on rbx. On some
# CPUs it saves registers for far longer than its callees run, so they get more libraries to search.
test_lazy_binding() {
	need ld.lld
	gcc -shared -nostdlib -x c /dev/null -o empty.so
	tee empty{1..100}.so <empty.so >/dev/null
	for linker in bfd lld; do
		build corners gcc -fuse-ld=$linker -Wl,-z,lazy
		record -F 4000 env LD_BIND_NOT=1 ./corners plt
		# The kernel copies no stack while it faults in the stack's top page, as the loader makes it do.
		pcollapse --kernel samples | grep -v '_\[k\]' >in-user-code
		has in-user-code ';call_library;'
		lacks in-user-code '^corners;\[truncated\]'
		record -F 4000 env LD_BIND_NOT=1 LD_PRELOAD="$(echo ./empty*.so)" ./corners plt
		share_is '^corners;_start;.*;main;call_library;.+;.+' 20
	done
}

test_realigned_frame() {
	build corners
	record ./corners realign
	share_is '^corners;_start;.*;main;realigned;burn' 95
}

test_stack_hole_is_filled() {
	build corners gcc -fno-stack-clash-protection
	record ./corners hole
	share_is '^corners;_start;.*;main;with_hole;burn' 80
}

test_hole_is_filled_again_when_a_stack_is_reused() {
	build corners gcc -fno-stack-clash-protection
	record ./corners holes
	share_is '^corners;[^[].*;hole_thread;with_hole;burn' 60
}

test_coroutine_stack_is_whole() {
	build corners gcc -static
	record ./corners coroutine
	share_is '^corners;__start_context;in_coroutine;burn' 95
}

test_thread_that_starts_short_children_keeps_its_samples() {
	build corners
	record taskset -c "$(first_cpu)" ./corners spawner
	# What fork costs differs between machines, so only the two equal parts are compared.
	grep ';brief_work' folded >work
	mv work folded
	share_is ';between_forks;brief_work' 43 57
}

test_functions_in_a_debug_file_guide_frame_pointer_steps() {
	build corners gcc "${NO_CFI[@]}"
	objcopy --only-keep-debug corners corners.debug
	objcopy --strip-all --add-gnu-debuglink=corners.debug corners
	record -F 4000 ./corners leaves
	share_is ';main;twig;leaf$' 5
	lacks folded ';main;leaf '
	has err 'rely on frame pointers'
}

test_dlopen_of_two_libraries_at_one_address() {
	build plugin gcc -shared -fPIC -DWORK=plugin_one && mv plugin one.so
	build plugin gcc -shared -fPIC -DWORK=plugin_two && mv plugin two.so
	build corners
	record ./corners dlopen ./one.so ./two.so
	share_is ';main;call_plugin;plugin_enter;plugin_one' 40 60
	share_is ';main;call_plugin;plugin_enter;plugin_two' 40 60
}

test_threads() {
	build truth
	record ./truth threads 0.8
	for worker in 0 1 2 3 4 5 6 7; do
		share_is "^worker_$worker;[^[].*;work;burn" 9 16
	done
}

test_fork_without_exec() {
	build corners
	record ./corners fork
	share_is '^corners;_start;.*;main;in_child;burn' 95
}

test_short_lived_children() {
	build truth
	record ./truth fork 0.4
	share_is '^exe;_start;.*;main;(half|third|fifth);burn' 80
	share_is '\[truncated\]' 0 2
}

test_deep_stack_is_marked_and_explained() {
	build large_frame
	record ./large_frame return 0.2 1000
	share_is '^large_frame;\[truncated\];large;leaf_[ab];burn' 70
	same "$(meta truncated)" "$(grep -c '\[truncated\]' samples)"
	has err 'truncated in .*/large_frame: stacks are deeper than'
}

test_callers_beyond_the_copy_are_added_while_they_last() {
	build large_frame
	./large_frame || skip "this machine has no hardware watchpoints"
	for way in return longjmp thread; do
		record ./large_frame $way 150 4
		share_is ';take_turns;caller_a;shared;large;leaf_a;burn' 25
		share_is ';take_turns;caller_b;shared;large;leaf_b;burn' 25
		lacks folded 'caller_a;.*leaf_b|caller_b;.*leaf_a'
		record -F 4000 ./large_frame $way 7 40
		lacks folded 'caller_a;.*leaf_b|caller_b;.*leaf_a'
	done
}

test_window_size() {
	build large_frame
	record --call-graph dwarf,8191 ./large_frame return 0.2 1000
	share_is '^large_frame;\[truncated\];large;leaf_[ab];burn' 70
	has err 'deeper than the 8192 bytes copied; record with --call-graph dwarf,65528'
}

test_call_graph_fp() {
	build truth gcc -fno-omit-frame-pointer
	record --call-graph fp ./truth split 0.3
	share_is ';main;half;burn' 43 55
	share_is '\[truncated\]' 0 0
	record --call-graph fp,20 ./truth deep 0.2
	share_is '^truth;\[truncated\];(descend;)+burn' 70
	has err 'follows 20 frame pointers at most'
}

test_call_graph_none() {
	build truth
	record --call-graph none --no-inline ./truth deep 0.2
	share_is '^truth;(burn|descend)$' 90
	lacks folded '\[truncated\]'
}

test_libunwind() {
	need_libunwind
	build truth
	record --unwinder=libunwind ./truth split 0.3
	split_is_right
}

unwinders_agree_on() {
	local steps disagreements total=0
	need_libunwind
	# A program that goes by the wall clock gives few samples on a busy machine, so it runs again.
	while ((total <= 200)); do
		run 0 both_unwinders "$@"
		read -r steps disagreements < <(tail -n 1 err)
		((steps > 0 && disagreements == 0)) || fail "$*: $(tail err)"
		total=$((total + steps))
	done
}

test_both_unwinders_give_the_same_stacks() {
	build truth
	build corners gcc -Wl,-z,lazy
	for mode in signal vdso deep threads fork; do
		unwinders_agree_on ./truth $mode 0.2
	done
	for mode in callback realign leaves hole; do
		unwinders_agree_on ./corners $mode
	done
	unwinders_agree_on env LD_BIND_NOT=1 ./corners plt
	unwinders_agree_on gcc -O2 -c "$PROGRAMS/truth.c"
}

test_stacks_in_the_dynamic_linker_reach_its_entry() {
	need_perf_events
	# shellcheck disable=SC2016
	record -F 5000 sh -c 'for i in $(seq 200); do /bin/true; done'
	share_is '^true;(_start|\[ld-linux[^;]*);(_dl_start|\[ld-linux)' 10
	share_is '^true;\[truncated\];(_start|\[ld-linux)' 0 1
}
