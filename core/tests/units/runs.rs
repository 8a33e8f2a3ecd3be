//! Simple patterns, against the engine.

use fastcoerce_core::schema::Runs;

#[test]
fn runs_match_what_the_engine_matches() {
    let atoms = ["a", "b", "ab", "[ab]", "[^a]", r"\d", ".", "\u{e9}", r"\p{L}", "(?i:A)"];
    let repeats = ["", "", "?", "*", "+", "+?", "{2}", "{0,2}", "{1,}"];
    let (mut random, mut simple, mut matched) = (fastrand::Rng::with_seed(1), 0, 0);
    for _ in 0..1500 {
        let parts = (0..random.usize(1..5)).map(|_| [random.choice(atoms), random.choice(repeats)]);
        let pattern = format!("^{}$", parts.flatten().flatten().collect::<String>());
        let Some(runs) = Runs::new(&pattern) else { continue };
        let engine = fancy_regex::Regex::new(&pattern).unwrap();
        simple += 1;
        for _ in 0..100 {
            let text: String = (0..random.usize(..6))
                .filter_map(|_| random.choice(['a', 'b', '1', '\u{e9}', '\n']))
                .collect();
            let is_match = engine.is_match(&*text).unwrap();
            assert_eq!(runs.is_match(text.as_str().into()), is_match, "{pattern} on {text:?}");
            matched += usize::from(is_match);
        }
    }
    assert!(simple > 500 && matched > 3000, "{simple} patterns, {matched} matches");
}
