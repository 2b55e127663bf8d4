//! Runs code that is compiled for newer x86 processors, where there is one.

#![allow(unsafe_code, reason = "it is the only way to call code for one kind of processor")]

use std::arch::x86_64::{_MM_HINT_T0, _mm_prefetch};

/// Proof that the processor has AVX2, and the instructions for bits that came with it.
#[derive(Clone, Copy)]
pub(crate) struct Avx2(());

impl Avx2 {
    pub(crate) fn detect() -> Option<Self> {
        let found = is_x86_feature_detected!("avx2")
            && is_x86_feature_detected!("bmi1")
            && is_x86_feature_detected!("bmi2")
            && is_x86_feature_detected!("lzcnt")
            && is_x86_feature_detected!("popcnt");
        found.then_some(Self(()))
    }

    /// Whatever is inlined into `work` may use those instructions.
    pub(crate) fn run<R>(self, work: impl FnOnce() -> R) -> R {
        #[target_feature(enable = "avx2,bmi1,bmi2,lzcnt,popcnt")]
        fn run<R>(work: impl FnOnce() -> R) -> R {
            work()
        }
        // SAFETY: `self` exists only if `detect` found every feature that `run` enables.
        unsafe { run(work) }
    }

    /// Starts to bring memory into the cache, without waiting for it.
    #[inline(always)]
    pub(crate) fn prefetch(self, address: *const i8) {
        // SAFETY: every x86-64 processor has the instruction, and it accepts any address.
        unsafe { _mm_prefetch::<_MM_HINT_T0>(address) }
    }
}
