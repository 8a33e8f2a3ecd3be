//! On strict JSON, and on near misses of it, the parser and `serde_json` agree.

use fastrand::Rng;

use crate::json_oracle as oracle;

fn pick<'a>(random: &mut Rng, choices: &[&'a str]) -> &'a str {
    choices[random.usize(..choices.len())]
}

fn string(random: &mut Rng) -> String {
    let pieces =
        ["a", "é", "中", "😀", r"\n", r#"\""#, r"\\", r"\u00e9", r"\ud83d\ude00", "twenty plain letters"];
    let kinds = random.usize(1..=pieces.len());
    let body: String =
        (0..random.usize(..9)).map(|_| pick(random, &pieces[pieces.len() - kinds..])).collect();
    format!("\"{body}\"")
}

fn document(random: &mut Rng, depth: u32) -> String {
    let blank = pick(random, &["", "", " ", "\r\n\t                  "]);
    let width = if depth == 0 { 0 } else { random.usize(..5) };
    let value = match random.u8(..8) {
        0 => pick(random, &["true", "false", "null", "-0", "1E+2"]).to_owned(),
        1 => (random.i128(..) >> random.u8(50..128)).to_string(),
        2 => format!("{:e}", f64::from_bits(random.u64(..0x7FF << 52))),
        3 => format!("{}.{}", random.i32(..) >> random.u8(..32), random.u64(..) >> random.u8(..64)),
        4 => string(random),
        5 => format!("[{}]", (0..width).map(|_| document(random, depth - 1)).collect::<Vec<_>>().join(",")),
        _ => {
            let members =
                (0..width).map(|_| format!("{}{blank}:{}", string(random), document(random, depth - 1)));
            format!("{{{blank}{}}}", members.collect::<Vec<_>>().join(","))
        }
    };
    format!("{blank}{value}{blank}")
}

#[test]
fn valid_documents_give_the_same_value() {
    let mut random = Rng::with_seed(1);
    for _ in 0..20_000 {
        let source = document(&mut random, 4);
        assert!(serde_json::from_str::<serde_json::Value>(&source).is_ok(), "{source}");
        oracle::check(&source);
    }
}

#[test]
fn damaged_documents_get_the_same_verdict() {
    let mut random = Rng::with_seed(2);
    let damage = ["", "{", "}", "[", "]", ",", ":", "\"", "\\", "-", ".", "e", "0", "\0", "\u{c}", "\u{122}"];
    for _ in 0..60_000 {
        let mut characters: Vec<char> = document(&mut random, 2).chars().collect();
        let at = random.usize(..characters.len());
        characters.splice(at..at + random.usize(..2), pick(&mut random, &damage).chars());
        oracle::check(&characters.into_iter().collect::<String>());
    }
}
