//! The ways in which a model misspells a tool's name and still means that tool.

use crate::text::message::nearest;

/// `name` without letter case and separators.
fn folded(name: &str) -> String {
    name.to_lowercase().replace(['_', '-', '.'], "")
}

/// `name` without a chat format's tokens, such as `<|channel|>`, and the word that follows one in Harmony.
fn without_tokens(name: &str) -> String {
    let (mut bare, mut rest) = (String::new(), name);
    while let Some((before, after)) = rest.split_once("<|") {
        let word_end = after.find(|letter: char| !letter.is_alphanumeric() && letter != '_').unwrap_or(0);
        let Some(after) = after[word_end..].strip_prefix("|>").filter(|_| word_end > 0) else { break };
        bare += before.strip_suffix(' ').unwrap_or(before);
        let mut beyond = after;
        while let Some(shorter) =
            ["commentary", "analysis", "final", "json"].iter().find_map(|word| beyond.strip_prefix(word))
        {
            beyond = shorter;
        }
        rest = if beyond.starts_with(|letter: char| letter.is_alphanumeric() || letter == '_') {
            after
        } else {
            beyond
        };
    }
    bare + rest
}

/// Whether a model that has `written` this name may mean `tool`.
pub fn may_mean(written: &str) -> impl Fn(&str) -> bool + use<> {
    let bare = without_tokens(written);
    let spellings = [folded(&bare), folded(bare.strip_prefix("functions.").unwrap_or(&bare))];
    move |tool| {
        let tool = folded(tool);
        !tool.is_empty() && spellings.contains(&tool)
    }
}

/// The `tools` whose names are most like what was `written`, if any is much like it.
pub fn nearest_tools<'a>(written: &str, tools: &[&'a str]) -> Vec<&'a str> {
    let names: Vec<_> = tools.iter().map(|tool| folded(tool)).collect();
    let (bare, like) = (without_tokens(written), |name| {
        nearest(folded(name).as_str().into(), names.iter().map(|name| name.as_str().into()))
    });
    let best = like(&bare).or_else(|| like(bare.rsplit_once('.')?.1));
    let is_best = |at: &usize| best.is_some_and(|best| names[best] == names[*at]);
    (0..tools.len()).filter(is_best).map(|at| tools[at]).collect()
}
