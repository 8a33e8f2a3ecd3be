//! The public names, a file for each group.

pub mod coercer;
pub mod declared;
pub mod diagnose;
pub mod display;
pub mod extract;
pub mod fast_path;
pub mod inspect;
pub mod items;
pub mod params;
pub mod pflow;
pub mod resolution;
pub mod resolve;
