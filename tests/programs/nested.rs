// Spends its time in nested::main;nested::outer;nested::inlined;nested::Spinner::spin.

// std::hint::black_box is newer than Debian's compiler.
#[inline(always)]
fn black_box(value: u64) -> u64 {
    unsafe { std::ptr::read_volatile(&value) }
}

struct Spinner(u64);

impl Spinner {
    #[inline(never)]
    fn spin(&mut self) {
        for i in 0..300_000_000 {
            self.0 = black_box(self.0.wrapping_add(i));
        }
    }
}

#[inline(always)]
fn inlined(spinner: &mut Spinner) {
    spinner.spin();
}

#[inline(never)]
fn outer() -> u64 {
    let mut spinner = Spinner(0);
    inlined(&mut spinner);
    spinner.0
}

fn main() {
    black_box(outer());
}
