//! Floats, against the standard library.

use fastcoerce_core::json::number::scaled_down;

#[test]
fn scaling_agrees_with_the_standard_library_and_seldom_gives_up() {
    let (mut random, mut given_up) = (fastrand::Rng::with_seed(1), 0);
    for _ in 0..500_000 {
        let (digits, places) = (random.u64(..) >> random.u32(..20), random.usize(1..28));
        match scaled_down(digits, places) {
            Some(float) => {
                assert_eq!(Ok(float), format!("{digits}e-{places}").parse(), "{digits}e-{places}");
            }
            None => given_up += 1,
        }
    }
    assert!(given_up < 50_000, "{given_up}");
}
