//! Searches by vector, against plain loops.

use fastcoerce_core::json::simd::{Block, Finder, LANES, Stop, find};
use fastcoerce_core::text::Unit;

fn assert_agrees<U: Unit>(text: &[U], from: usize, stop: Stop) {
    let scalar = text[from..].iter().position(|unit| stop.matches(unit.byte()));
    assert_eq!(find(text, from, stop), scalar.map_or(text.len(), |at| from + at), "{stop:?} from {from}");
}

fn check_width<U: Unit>(highest: u32) {
    // Wide characters whose low byte or sign bit would fool a careless narrowing.
    let wide = [0x100, 0x122, 0x15C, 0x2022, 0x2030, 0x7FFF, 0x8000, 0x8022, 0xFFFF, 0x1_0022, 0x10_FFFF];
    for stop in [Stop::Special, Stop::SpecialOrNonAscii] {
        let mut text = vec![U::narrow(b'a'.into()); 260];
        for at in 0..text.len() {
            for code in (0..=0xFF).chain(wide).filter(|&code| code <= highest) {
                text[at] = U::narrow(code);
                assert_agrees(&text, 0, stop);
            }
            text[at] = U::narrow(u32::from(b'"'));
            for from in 0..=at {
                assert_agrees(&text, from, stop);
                assert_agrees(&text[..at], from, stop);
            }
            text[at] = U::narrow(b'a'.into());
        }
    }
}

#[test]
fn vectors_agree_with_scalar_at_every_alignment() {
    check_width::<u8>(0xFF);
    check_width::<u16>(0xFFFF);
    check_width::<u32>(0x10_FFFF);
}

#[test]
fn a_finder_agrees_with_find() {
    let mut random = fastrand::Rng::with_seed(1);
    for _ in 0..3000 {
        let gap = 1 << random.u8(..8);
        let text: Vec<u8> =
            (0..random.usize(..600)).map(|_| if random.u8(..gap) == 0 { b'"' } else { b'a' }).collect();
        let (mut finder, mut from) = (Finder::default(), 0);
        while from <= text.len() {
            let found = finder.find(&text, from, Stop::Special);
            assert_eq!(found, find(&text, from, Stop::Special));
            from = found + (1 << random.u8(..8));
        }
    }
}

#[test]
fn loading_saturates_wide_characters() {
    let units: [u32; LANES] = std::array::from_fn(|lane| 0x7F << (lane % 14));
    assert_eq!(Block::load(&units).bytes(), units.map(Unit::byte));
    let units: [u16; LANES] = std::array::from_fn(|lane| 1 << lane);
    assert_eq!(Block::load(&units).bytes(), units.map(Unit::byte));
}
