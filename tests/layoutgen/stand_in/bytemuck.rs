//! Stands in for the crate bytemuck: its two traits, with their bounds.
pub unsafe trait Zeroable: Sized {}
pub unsafe trait Pod: Zeroable + Copy + 'static {}
