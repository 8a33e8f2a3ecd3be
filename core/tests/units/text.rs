//! Text of each width.

use fastcoerce_core::text::{OwnedText, Text, codes_of, is_ascii, short_words};

#[test]
fn utf8_behaves_as_fixed_widths_do() {
    let source = "\u{a0}\u{feff} caf\u{e9}\n\u{4e2d}\u{1f600}\u{e0}\u{3000}";
    let codes = codes_of(source);
    let (utf8, wide) = (Text::from(source), Text::Ucs4(&codes));
    assert_eq!(utf8, wide);
    assert_eq!(utf8.char_count(), codes.len());
    assert_eq!(utf8.slice(utf8.stripped_span()), wide.slice(wide.stripped_span()));
    assert_eq!(utf8.content().to_utf8(), "caf\u{e9}\n\u{4e2d}\u{1f600}\u{e0}");
    assert_eq!(utf8.head(7), wide.head(7));
    assert_eq!(utf8.line_and_column(source.len()), wide.line_and_column(codes.len()));
}

#[test]
fn a_lone_surrogate_survives_utf8() {
    let lone = Text::Ucs2(&[0x61, 0xD800, 0xDC00]);
    assert_eq!(OwnedText::new(lone).text(), lone);
    assert_eq!(OwnedText::new(lone).text().to_utf8(), "a\u{fffd}\u{fffd}");
}

#[test]
fn short_text_is_judged_by_every_byte() {
    for len in 0..=20 {
        let plain: Vec<u8> = (b'a'..).take(len).collect();
        assert!(is_ascii(&plain));
        let padded = short_words(&plain).map(|words| words.map(u64::to_le_bytes).concat());
        assert_eq!(padded, (len <= 16).then(|| [&plain[..], &[0; 16][len..]].concat()));
        for at in 0..len {
            let mut other = plain.clone();
            other[at] |= 0x80;
            assert!(!is_ascii(&other), "byte {at} of {len}");
        }
    }
}
