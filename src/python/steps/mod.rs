//! The points between steps where a value may be converted, each on its consumer's signal.

pub mod declared;
pub mod display;
pub mod explain;
pub mod extract;
pub mod items;
pub mod params;
