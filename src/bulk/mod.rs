//! The jobs of `fastcoerce.bulk`.

pub mod column;
mod io;
pub mod lines;
pub mod results;
