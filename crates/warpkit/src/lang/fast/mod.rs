//! The hardware's approximations.
